#include "record/job/capture.h"

#include "base/clock.h"
#include "base/procfs.h"
#include "record/job/counters.h"
#include "record/job/stacks.h"
#include "record/lttng/tracing.h"
#include "record/support.h"

#include <linux/futex.h>
#include <pthread.h>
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

struct look {
	pid_t pid;
	struct vs_stack_rules rules;
};

static void *look_at_threads(void *argument)
{
	const struct look *look = argument;

	vs_emit_threads(look->pid, &look->rules);
	return NULL;
}

void vs_capture(const struct vs_ranks *ranks, enum vs_trigger trigger, bool job_goes_on,
		void (*tick)(void *data), void *data)
{
	struct look look = { .rules.unnoticed = job_goes_on };
	const struct vs_rank *rank;
	uint64_t delivered;
	pthread_t tracer;

	VS_EMIT(capture, .trigger = trigger);
	ask_ranks(ranks);
	vs_emit_counters();
	delivered = vs_now() + DELIVERY_NS;
	look.rules.deadline = vs_now() + STACKS_NS;
	DL_FOREACH(ranks->all, rank) {
		tick(data);
		look.pid = rank->pid;
		if (rank->ended_ns)
			continue;
		while (vs_now() < delivered && has_sigterm_pending(rank))
			vs_sleep(VS_MS);
		look.rules.page = rank->page;
		/* A thread that never stops cannot be detached, except by the end of its tracer. */
		if (!pthread_create(&tracer, NULL, look_at_threads, &look))
			pthread_join(tracer, NULL);
		else
			vs_emit_threads(rank->pid, &(struct vs_stack_rules){ .deadline = 0 });
	}
}

void vs_hold_ranks(const struct vs_ranks *ranks, enum vs_hold hold)
{
	for (const struct vs_rank *rank = ranks->current; rank; rank = rank->hh.next)
		rank->page->hold = hold;
}
