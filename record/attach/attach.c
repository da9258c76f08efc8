#include "record/attach/attach.h"

#include "base/clock.h"
#include "record/attach/devices.h"
#include "record/cluster/cluster.h"
#include "record/job/launched.h"
#include "record/stacks/series.h"
#include "record/support.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define SETTING_SIZE 64

static void search_job(UT_array *ranks, const char *job)
{
	char id[SETTING_SIZE], step[SETTING_SIZE], own_step[SETTING_SIZE];
	const char *dot = strchrnul(job, '.');

	snprintf(id, sizeof(id), "SLURM_JOB_ID=%.*s", (int)(dot - job), job);
	snprintf(step, sizeof(step), "SLURM_STEP_ID=%s", dot + (*dot != '\0'));
	snprintf(own_step, sizeof(own_step), "SLURM_STEP_ID=%s", getenv("SLURM_STEP_ID") ?: "");
	vs_find_launched(ranks, &(struct vs_rank_search){ .with = { id, *dot ? step : NULL },
							  .without = own_step });
	/* A host may have only the batch script. */
	if (utarray_len(ranks) && ((struct vs_launched *)utarray_front(ranks))->launch.rank < 0)
		utarray_clear(ranks);
}

static bool is_srun(pid_t pid)
{
	char path[32], program[PATH_MAX] = "";

	snprintf(path, sizeof(path), "/proc/%d/exe", pid);
	return readlink(path, program, sizeof(program) - 1) > 0 &&
	       !strcmp(basename(program), "srun");
}

static bool are_one_job(UT_array *ranks, const struct vs_attach_options *options)
{
	for (const struct vs_launched *rank = NULL; (rank = utarray_next(ranks, rank));) {
		if (options->pid && rank->launch.rank < 0 && is_srun(rank->pid)) {
			vs_say("the ranks of srun are not its children; use attach --job ID");
			return false;
		}
		if (rank->rival) {
			vs_say("processes %d and %d are both rank %d, so several jobs run there; "
			       "%s",
			       rank->pid, rank->rival, rank->launch.rank,
			       options->pid ? "give the PID of one launcher"
					    : "use --job JOB.STEP");
			return false;
		}
	}
	if (!utarray_len(ranks) && options->pid)
		vs_say("found no rank at or below process %d; if they run on other hosts, attach "
		       "there, or use --job",
		       options->pid);
	return utarray_len(ranks) || !options->pid;
}

/* Without a launcher they are numbered in the order of their starts, as `record` does. */
static void emit_ranks(UT_array *ranks, pid_t *pids, unsigned hosts)
{
	const struct vs_launched *first = utarray_front(ranks);
	int size = first ? first->launch.ranks : -1, count = 0;

	if (!hosts && first)
		hosts = first->launch.local_ranks == size || (int)utarray_len(ranks) == size;
	VS_EMIT(attached, .ranks = size, .hosts = hosts);
	for (const struct vs_launched *rank = NULL; (rank = utarray_next(ranks, rank)); count++) {
		pids[count] = rank->pid;
		VS_EMIT(process_seen, .pid = (uint32_t)rank->pid, .ranks = rank->launch.ranks,
			.rank = rank->launch.rank >= 0 || rank->is_hidden ? rank->launch.rank
									  : count,
			.since_ns = vs_now());
	}
}

static bool write_part(UT_array *ranks, const struct vs_attach_options *options)
{
	static struct vs_recording recording;
	pid_t *pids = calloc(utarray_len(ranks) + 1, sizeof(*pids));
	struct vs_cluster cluster;

	recording = (struct vs_recording){ .ranks = 1, .detached = options->run != NULL };
	if (!pids || vs_claim_trace(&recording.output, options->output, 0, options->run) ||
	    vs_prepare_recording(&recording) ||
	    vs_start_recording(&recording, &(struct vs_record_options){ .lossless = true })) {
		free(pids);
		return false;
	}
	vs_open_cluster(&cluster, &recording);
	emit_ranks(ranks, pids, options->hosts);
	VS_EMIT(capture, .trigger = VS_TRIGGER_ATTACH);
	vs_emit_series(pids, utarray_len(ranks), UINT64_MAX, NULL, NULL);
	vs_emit_kernel_qps(pids, utarray_len(ranks));
	VS_EMIT(record_end, .status = -1);
	vs_finish_recording(&recording);
	options->after_part(recording.output.part);
	vs_close_cluster(&cluster, NULL);
	free(pids);
	return true;
}

/*
 * In a session of its own, no Ctrl-Z can suspend it while a rank is stopped. Nor does it then share
 * its part of the processor with the job, where the kernel schedules by session.
 */
static bool write_part_apart(UT_array *ranks, const struct vs_attach_options *options)
{
	pid_t child;

	signal(SIGCHLD, SIG_DFL);
	child = fork();
	if (!child) {
		setsid();
		vs_unbind();
		_exit(write_part(ranks, options) ? EXIT_SUCCESS : EXIT_FAILURE);
	}
	return child < 0 ? !vs_fail(-errno, "cannot attach") : !vs_wait_for(child);
}

bool vs_attach_here(const struct vs_attach_options *options)
{
	UT_array ranks;
	bool is_written;

	if (options->pid && kill(options->pid, 0) && errno == ESRCH) {
		vs_say("there is no process %d on this host", options->pid);
		return false;
	}
	if (options->pid)
		vs_find_launched(&ranks,
				 &(struct vs_rank_search){ .root = vs_launcher_of(options->pid) });
	else
		search_job(&ranks, options->job);
	is_written = are_one_job(&ranks, options) && write_part_apart(&ranks, options);
	utarray_done(&ranks);
	return is_written;
}
