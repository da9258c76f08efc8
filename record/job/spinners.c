#include "record/job/spinners.h"

#include "base/clock.h"
#include "record/job/tasks.h"
#include "record/stacks/stops.h"
#include "record/support.h"

#include <pthread.h>
#include <sys/param.h>
#include <sys/syscall.h>

#define WATCH_NS (50 * VS_MS)
/* A poller that naps does nothing else if it works so little between two naps, and half the time.
 */
#define WORK_NS (VS_MS / 2)
/* Threads that fight over a library's lock sleep this often, however busy they look. */
#define CONTENDED_NS (VS_MS / 50)
/* One that polls so often has no time for other work; or so often, if its polls fill that time. */
#define TIGHT_POLL_NS 500
#define FILLED_POLL_NS 5000
#define SAMPLES 64
#define SAMPLE_GAP_NS VS_MS
/* Other hosts take a recorder for silent if it misses its heartbeats. */
#define SAMPLING_NS VS_SECOND

/*
 * Each sample adds to a thread's score, until that passes a limit. So a poller waits if it spends
 * more time in its library than outside.
 */
enum { IN_LIBRARY = 4, IN_SYSTEM = -1, ELSEWHERE = -4 };
enum { POLLER_WAITS = 12, POLLER_WORKS = -32, WORKER_WAITS = 96 };

#define EACH(spinner, spinners) \
	for (struct vs_spinner * (spinner) = NULL; ((spinner) = utarray_next(spinners, spinner));)
#define EACH_UNSETTLED(spinner, spinners) \
	EACH(spinner, spinners) \
		if (!(spinner)->settled)

static void settle(struct vs_spinner *spinner, enum vs_activity activity)
{
	spinner->settled = true;
	spinner->rank->activity = MAX(spinner->rank->activity, activity);
}

static void begin_watch(struct vs_spinner *spinner)
{
	struct vs_task task;

	if (!vs_read_task(spinner->id, &task) || !vs_read_run_time(spinner->id, &spinner->run_ns))
		settle(spinner, VS_UNKNOWN_ACTIVITY);
	spinner->sleeps = task.sleeps;
}

/* One that sleeps through a whole watch is taken to wait for something besides its polls. */
static enum vs_activity judge_napper(pid_t id, uint64_t sleeps, uint64_t run_ns)
{
	struct vs_system_call call;

	if (vs_read_system_call(id, &call) && call.number >= 0 && call.number != SYS_futex &&
	    !vs_is_sleep(call.number))
		return VS_IN_IO;
	if (!sleeps)
		return VS_ASLEEP;
	return run_ns < sleeps * (run_ns < WATCH_NS / 2 ? WORK_NS : CONTENDED_NS) ? VS_BLOCKED
										  : VS_RUNS;
}

/* Settles those that have slept meanwhile. */
static void end_watch(struct vs_spinner *spinner)
{
	struct vs_task task;
	uint64_t run_ns, sleeps;

	if (!vs_read_task(spinner->id, &task) || !vs_read_run_time(spinner->id, &run_ns)) {
		settle(spinner, VS_RUNS);
		return;
	}
	sleeps = task.sleeps - spinner->sleeps;
	if (!sleeps && task.state == 'R')
		return;
	settle(spinner, spinner->polls ? judge_napper(spinner->id, sleeps, run_ns - spinner->run_ns)
				       : VS_RUNS);
}

static bool is_idle_call(long number)
{
	switch (number) {
#ifdef SYS_poll
	case SYS_poll:
	case SYS_epoll_wait:
#endif
	case SYS_ppoll:
	case SYS_epoll_pwait:
	case SYS_sched_yield:
		return true;
	default:
		return false;
	}
}

/* Not if it has gone to sleep since the watch. */
static void interrupt(struct vs_spinner *spinner)
{
	struct vs_task task;

	if (!vs_read_task(spinner->id, &task) || task.state != 'R')
		settle(spinner, VS_RUNS);
	else if (!vs_interrupt_task(spinner->id))
		settle(spinner, VS_UNKNOWN_ACTIVITY);
}

static int worth_of(struct vs_spinner *spinner, const struct vs_system_call *call)
{
	enum vs_owner home = spinner->polls ? VS_OWNER_COMMUNICATION : VS_OWNER_OPENMP;
	enum vs_owner owner = vs_mapping_at(&spinner->rank->mappings, spinner->id, call->pc).owner;

	if (owner == home || is_idle_call(call->number))
		return IN_LIBRARY;
	return owner == VS_OWNER_SYSTEM ? IN_SYSTEM : ELSEWHERE;
}

static void take_sample(struct vs_spinner *spinner)
{
	struct vs_system_call call;
	bool known = spinner->signal >= 0 && vs_read_stopped_call(spinner->id, &call);
	int worth;

	if (spinner->signal >= 0)
		vs_resume_task(spinner->id, NULL, spinner->signal);
	if (!known) {
		settle(spinner, VS_UNKNOWN_ACTIVITY);
		return;
	}
	worth = worth_of(spinner, &call);
	spinner->score += worth;
	if (spinner->polls ? spinner->score <= POLLER_WORKS : worth < 0)
		settle(spinner, VS_RUNS);
	else if (spinner->score >= (spinner->polls ? POLLER_WAITS : WORKER_WAITS))
		settle(spinner, VS_BLOCKED);
}

/* Until one is found that could release a rank, which decides the matter. */
static bool needs_samples(UT_array *spinners)
{
	bool any = false;

	EACH(spinner, spinners) {
		if (spinner->rank->activity != VS_BLOCKED)
			return false;
		any |= !spinner->settled;
	}
	return any;
}

/* All stop together, as on a crowded host each would wait long for a core to stop on. */
static void *take_samples(void *data)
{
	uint64_t deadline = vs_now() + SAMPLING_NS;
	UT_array *spinners = data;

	for (int round = 0; round < SAMPLES && vs_now() < deadline && needs_samples(spinners);
	     round++) {
		EACH_UNSETTLED(spinner, spinners)
			interrupt(spinner);
		EACH_UNSETTLED(spinner, spinners)
			spinner->signal = vs_await_stop(spinner->id, deadline + SAMPLING_NS);
		EACH_UNSETTLED(spinner, spinners)
			take_sample(spinner);
		vs_sleep(SAMPLE_GAP_NS);
	}
	if (needs_samples(spinners))
		EACH_UNSETTLED(spinner, spinners)
			settle(spinner, !spinner->polls && spinner->score ? VS_BLOCKED : VS_RUNS);
	return NULL;
}

static bool polls_tightly(const struct vs_spinner *spinner)
{
	return spinner->polls && spinner->poll_ns && spinner->pace != VS_PACE_WORKS &&
	       spinner->poll_ns < (spinner->pace == VS_PACE_SPINS ? FILLED_POLL_NS : TIGHT_POLL_NS);
}

void vs_judge_spinners(UT_array *spinners, bool may_stop)
{
	pthread_t tracer;

	if (!utarray_len(spinners))
		return;
	EACH(spinner, spinners)
		begin_watch(spinner);
	vs_sleep(WATCH_NS);
	EACH_UNSETTLED(spinner, spinners)
		end_watch(spinner);
	if (may_stop && !pthread_create(&tracer, NULL, take_samples, spinners)) {
		pthread_join(tracer, NULL);
		return;
	}
	EACH_UNSETTLED(spinner, spinners)
		settle(spinner, may_stop		 ? VS_UNKNOWN_ACTIVITY
				: polls_tightly(spinner) ? VS_BLOCKED
							 : VS_RUNS);
}
