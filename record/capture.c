#include "record/capture.h"

#include "record/counters.h"
#include "record/recording.h"
#include "record/stacks.h"
#include "record/support.h"
#include "tracepoints/clock.h"
#include "tracepoints/procfs.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <utlist.h>

/* After this long without an answer from any rank, the rest will not answer. */
#define ANSWER_NS (2 * VS_SECOND)
/* A scheduler's SIGKILL follows its SIGTERM, often after 30 s. Later threads get no stack. */
#define STACKS_NS (15 * VS_SECOND)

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
	pthread_t tracer;

	VS_EMIT(capture, .trigger = trigger);
	ask_ranks(ranks);
	vs_emit_counters();
	look.rules.deadline = vs_now() + STACKS_NS;
	DL_FOREACH(ranks->all, rank) {
		tick(data);
		look.pid = rank->pid;
		if (rank->ended_ns)
			continue;
		look.rules.held = rank->page->held;
		look.rules.held_state = (char)rank->page->held_state;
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
