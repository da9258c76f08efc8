#include "record/job/unrecorded.h"

#include "base/clock.h"
#include "record/job/launched.h"
#include "record/stacks/calls.h"
#include "record/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utlist.h>

/* Its stack is read once it has slept so long without waking. */
#define STILL_NS (500 * VS_MS)

bool vs_has_recorded_rank(const struct vs_ranks *ranks)
{
	const struct vs_rank *rank;

	DL_FOREACH(ranks->all, rank)
		if (!rank->is_unrecorded)
			return true;
	return false;
}

/* Else it is a script that ran a rank, or it belongs to another job of the command. */
static bool is_missing(const struct vs_ranks *ranks, const struct vs_launch *launch)
{
	const struct vs_rank *rank;
	bool fits = !vs_has_recorded_rank(ranks);

	DL_FOREACH(ranks->all, rank) {
		if (rank->rank == launch->rank)
			return false;
		fits |= !rank->ended_ns && rank->ranks == launch->ranks;
	}
	return fits;
}

static bool shares_namespace(pid_t pid, const char *kind)
{
	struct stat ours, theirs;
	char own[32], path[32];

	snprintf(own, sizeof(own), "/proc/self/ns/%s", kind);
	snprintf(path, sizeof(path), "/proc/%d/ns/%s", pid, kind);
	return stat(own, &ours) || (!stat(path, &theirs) && theirs.st_ino == ours.st_ino);
}

/* A container with a host name of its own has its own recorder, and may share our /proc. */
static bool is_on_this_host(pid_t pid)
{
	return shares_namespace(pid, "uts");
}

static bool is_confined(const struct vs_ranks *ranks, pid_t pid)
{
	char path[PATH_MAX + 32];

	snprintf(path, sizeof(path), "/proc/%d/root%s", pid, ranks->folder);
	return !shares_namespace(pid, "pid") || access(path, W_OK);
}

/* /proc counts from the boot on, and through the time in which the host was suspended. */
static uint64_t start_of(const struct vs_launched *process)
{
	uint64_t started = process->started * (VS_SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
	uint64_t age = vs_read_clock(CLOCK_BOOTTIME) - started, now = vs_now();

	return now - MIN(age, now);
}

bool vs_find_unrecorded(struct vs_ranks *ranks, bool only_python)
{
	char run[sizeof(VS_ENV_RUN) + 64], pages[sizeof(VS_ENV_PAGES) + PATH_MAX];
	bool any = false;
	UT_array found;

	if (!ranks->pages)
		return false;
	snprintf(run, sizeof(run), VS_ENV_RUN "=%s", ranks->run);
	/* Ranks in other containers have other recorders. */
	snprintf(pages, sizeof(pages), VS_ENV_PAGES "=%s", ranks->folder);
	vs_find_launched(&found, &(struct vs_rank_search){ .with = { run, pages } });
	vs_find_ranks(ranks);
	/* One without the preload may well be communicating. */
	for (struct vs_launched *process = NULL; (process = utarray_next(&found, process));)
		if (process->launch.rank >= 0 && process->has_preload &&
		    is_on_this_host(process->pid) &&
		    (!only_python || process->likeness == VS_RUNS_PYTHON) &&
		    is_missing(ranks, &process->launch))
			any |= vs_add_unrecorded(ranks, process->pid, &process->launch,
						 start_of(process),
						 is_confined(ranks, process->pid));
	utarray_done(&found);
	return any;
}

/* With the deadline 0, no thread is stopped. */
static bool is_in_call(pid_t pid)
{
	struct vs_stack_sample *samples;
	struct vs_target target;
	bool is_in = false;

	vs_open_target(&target, pid);
	for (size_t i = vs_list_threads(&target, &samples); i--;) {
		struct vs_stack_sample *sample = &samples[i];

		if (sample->id != pid)
			continue;
		vs_take_samples(&sample, 1, &(struct vs_stack_rules){ 0 });
		is_in = *vs_find_call(sample).name;
		vs_clear_sample(sample);
	}
	free(samples);
	vs_close_target(&target);
	return is_in;
}

/* Whenever its main thread has woken, it may have completed communication. */
static void follow(struct vs_rank *rank)
{
	struct vs_thread_status *status = rank->page->threads;
	struct vs_task task;

	if (!vs_read_task(rank->pid, &task))
		return;
	if (task.state != 'S' || status->progress != (uint32_t)task.sleeps) {
		status->progress = (uint32_t)task.sleeps;
		status->waiting = 0;
		rank->still_since = vs_now();
	} else if (rank->still_since && vs_now() - rank->still_since >= STILL_NS) {
		status->waiting = is_in_call(rank->pid);
		rank->still_since = 0;
	}
}

void vs_follow_unrecorded(struct vs_ranks *ranks)
{
	bool are_alone = !vs_has_recorded_rank(ranks);

	for (struct vs_rank *rank = ranks->current; rank; rank = rank->hh.next) {
		if (rank->is_unrecorded && !rank->ended_ns && are_alone)
			follow(rank);
		else if (rank->is_unrecorded)
			rank->page->threads[0].waiting = 0;
	}
}

void vs_overlook_stops(struct vs_ranks *ranks)
{
	uint64_t deadline = vs_now() + STILL_NS;

	for (struct vs_rank *rank = ranks->current; rank; rank = rank->hh.next) {
		struct vs_task task = { 0 };

		if (!rank->is_unrecorded || rank->ended_ns)
			continue;
		while (vs_read_task(rank->pid, &task) && task.state != 'S' &&
		       rank->page->threads[0].waiting && vs_now() < deadline)
			vs_sleep(VS_MS);
		if (task.state != 'S')
			continue;
		rank->progress = rank->page->threads[0].progress = (uint32_t)task.sleeps;
		rank->still_since = vs_now();
	}
}
