#include "record/job/spinners.h"

#include "base/clock.h"
#include "record/job/tasks.h"
#include "record/support.h"

#include <pthread.h>
#include <sys/param.h>
#include <sys/syscall.h>

#define WATCH_NS (50 * VS_MS)
/* A poller that works for less than this between two sleeps does nothing but poll. */
#define WORK_NS (VS_MS / 2)
#define SAMPLES 24
#define SAMPLE_GAP_NS (2 * VS_MS)
/* So many samples inside the library show a loop of polls, even an interpreter's. */
#define POLLER_HITS 3
/* Other hosts take a recorder for silent if it misses its heartbeats. */
#define SAMPLING_NS VS_SECOND

#define EACH(spinner, spinners) \
	for (struct vs_spinner * (spinner) = NULL; ((spinner) = utarray_next(spinners, spinner));)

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
	settle(spinner, spinner->polls && run_ns - spinner->run_ns < (sleeps + 1) * WORK_NS
				? VS_BLOCKED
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

static void take_sample(struct vs_spinner *spinner)
{
	enum vs_owner home = spinner->polls ? VS_OWNER_COMMUNICATION : VS_OWNER_OPENMP;
	long signal = vs_stop_task(spinner->id);
	struct vs_system_call call;
	bool known = signal >= 0 && vs_read_system_call(spinner->id, &call);

	if (signal >= 0)
		vs_resume_task(spinner->id, signal);
	if (!known)
		settle(spinner, VS_UNKNOWN_ACTIVITY);
	else if (is_idle_call(call.number) ||
		 vs_mapping_at(&spinner->rank->mappings, spinner->id, call.pc).owner == home)
		spinner->hits++;
	else if (!spinner->polls)
		settle(spinner, VS_RUNS);
	if (spinner->polls && spinner->hits == POLLER_HITS)
		settle(spinner, VS_BLOCKED);
}

static void *take_samples(void *data)
{
	uint64_t deadline = vs_now() + SAMPLING_NS;
	UT_array *spinners = data;
	bool any = true;

	for (unsigned round = 0; any && round < SAMPLES; round++) {
		any = false;
		EACH(spinner, spinners)
		{
			if (spinner->settled || vs_now() >= deadline)
				continue;
			take_sample(spinner);
			any = true;
		}
		vs_sleep(SAMPLE_GAP_NS);
	}
	return NULL;
}

void vs_judge_spinners(UT_array *spinners)
{
	pthread_t tracer;

	if (!utarray_len(spinners))
		return;
	EACH(spinner, spinners)
	begin_watch(spinner);
	vs_sleep(WATCH_NS);
	EACH(spinner, spinners)
	if (!spinner->settled)
		end_watch(spinner);
	if (!pthread_create(&tracer, NULL, take_samples, spinners))
		pthread_join(tracer, NULL);
	EACH(spinner, spinners)
	if (!spinner->settled && (spinner->polls || !spinner->hits))
		settle(spinner, spinner->polls ? VS_RUNS : VS_UNKNOWN_ACTIVITY);
}
