#include "record/job/capture.h"

#include "base/clock.h"
#include "base/procfs.h"
#include "record/job/counters.h"
#include "record/job/unrecorded.h"
#include "record/lttng/tracing.h"
#include "record/stacks/report.h"
#include "record/stacks/series.h"
#include "record/support.h"

#include <linux/futex.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <utlist.h>

/* After this long without an answer from any rank, the rest will not answer. */
#define ANSWER_NS (2 * VS_SECOND)
/* A scheduler's SIGKILL follows its SIGTERM, often after 30 s. Later threads get no stack. */
#define STACKS_NS (15 * VS_SECOND)
#define DELIVERY_NS (500 * VS_MS)

static bool owes_answer(const struct vs_rank *rank)
{
	struct vs_proc_stat stat;

	return !rank->ended_ns && rank->page->tracing == VS_TRACING_ON &&
	       rank->page->answered != rank->page->request &&
	       !vs_read_proc_stat(rank->pid, &stat) && !stat.exiting && !strchr("TtZX", stat.state);
}

static void ask_ranks(const struct vs_ranks *ranks)
{
	const struct vs_rank *rank;
	uint64_t deadline;

	DL_FOREACH(ranks->all, rank) {
		if (rank->ended_ns)
			continue;
		rank->page->request++;
		syscall(SYS_futex, &rank->page->request, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
	}
	deadline = vs_now() + ANSWER_NS;
	DL_FOREACH(ranks->all, rank) {
		bool waited = false;

		for (; owes_answer(rank) && vs_now() < deadline; waited = true)
			vs_sleep(VS_MS);
		if (waited && !owes_answer(rank))
			deadline = vs_now() + ANSWER_NS;
	}
}

/* A rank that slept looks as if it ran, from the signal's sending until its handler begins. */
static bool has_sigterm_pending(const struct vs_rank *rank)
{
	static const char key[] = "\nShdPnd:";
	char path[32], text[4096] = "";
	const char *mask;

	snprintf(path, sizeof(path), "/proc/%d/status", rank->pid);
	vs_read_small_file(path, text, sizeof(text));
	mask = strstr(text, key);
	return mask && strtoull(mask + strlen(key), NULL, 16) >> (SIGTERM - 1) & 1;
}

/* With no recorded call to go by, only several samples show who waits. */
static void sample_unrecorded(const struct vs_ranks *ranks, void (*tick)(void *data), void *data)
{
	pid_t *pids = calloc(HASH_COUNT(ranks->current) + 1, sizeof(*pids));
	size_t count = 0;

	for (const struct vs_rank *rank = ranks->current; pids && rank; rank = rank->hh.next)
		if (!rank->ended_ns)
			pids[count++] = rank->pid;
	if (count)
		vs_emit_series(pids, count, vs_now() + STACKS_NS, tick, data);
	free(pids);
}

void vs_capture(struct vs_ranks *ranks, enum vs_trigger trigger, bool job_goes_on,
		void (*tick)(void *data), void *data)
{
	struct vs_stack_rules rules = { .unnoticed = job_goes_on };
	const struct vs_rank *rank;
	uint64_t delivered;

	VS_EMIT(capture, .trigger = trigger);
	ask_ranks(ranks);
	vs_emit_counters();
	/* Only now, as any process of the host can hold up the search. */
	vs_find_unrecorded(ranks, false);
	if (!vs_has_recorded_rank(ranks)) {
		sample_unrecorded(ranks, tick, data);
		vs_overlook_stops(ranks);
		return;
	}
	delivered = vs_now() + DELIVERY_NS;
	rules.deadline = vs_now() + STACKS_NS;
	DL_FOREACH(ranks->all, rank) {
		tick(data);
		if (rank->ended_ns)
			continue;
		while (vs_now() < delivered && has_sigterm_pending(rank))
			vs_sleep(VS_MS);
		rules.page = rank->is_unrecorded ? NULL : rank->page;
		vs_emit_threads(rank->pid, &rules);
	}
}

void vs_hold_ranks(const struct vs_ranks *ranks, enum vs_hold hold)
{
	for (const struct vs_rank *rank = ranks->current; rank; rank = rank->hh.next)
		rank->page->hold = hold;
}
