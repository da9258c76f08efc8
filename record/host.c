#include "record/host.h"

#include "base/clock.h"
#include "record/job/command.h"
#include "record/job/counters.h"
#include "record/job/watch.h"
#include "record/losses.h"
#include "record/lttng/scratch.h"
#include "record/support.h"

#include <sys/prctl.h>

/* For the other ranks of the host to come and be told why. */
#define REFUSING_NS (500 * VS_MS)
/* For the other hosts to finish their parts, once the launcher has returned. */
#define FINISHING_NS (30 * VS_SECOND)

static bool start(struct vs_watch *watch)
{
	char pages[PATH_MAX];
	bool traced =
		*watch->recording.scratch && !vs_start_recording(&watch->recording, watch->options);

	vs_open_ranks(&watch->ranks,
		      traced ? vs_path(pages, watch->recording.scratch, VS_SCRATCH_PAGES) : NULL);
	if (traced) {
		vs_note_counters();
		vs_open_cluster(&watch->cluster, &watch->recording);
	}
	return traced;
}

static void finish(struct vs_watch *watch)
{
	VS_EMIT(record_end, .status = watch->parent.job.status);
	vs_finish_recording(&watch->recording);
	vs_report_losses(watch->recording.state, &watch->ranks, watch->options->lossless);
	watch->options->after_part(watch->recording.output.part);
}

static bool never(const struct vs_heartbeat *heartbeat, void *data)
{
	return false;
}

/* Ranks on other hosts brought recorders of their own, which have no stderr. */
static void hear_out_others(const struct vs_watch *watch)
{
	struct vs_peers peers = { .trace = watch->cluster.trace,
				  .own_part = watch->cluster.heartbeat.part };

	vs_await_peers(&peers, FINISHING_NS, never, NULL, NULL);
	vs_report_other_hosts(&peers, &watch->ranks);
	vs_forget_peers(&peers);
}

int vs_record_around(const struct vs_record_options *options, const struct vs_output *output)
{
	static struct vs_watch watch;
	struct vs_recording *recording = &watch.recording;
	struct vs_parent *parent = &watch.parent;
	bool traced = false, ended;
	int failure;

	watch = (struct vs_watch){ .options = options, .members.epoll = -1 };
	*recording = (struct vs_recording){ .ranks = vs_count_local_ranks(options->command),
					    .socket = -1,
					    .lock = -1 };
	if (output)
		recording->output = *output;
	failure = vs_take_signals(parent) ? VS_RECORD_FAILED : 0;
	vs_become_parent(parent);
	if (!failure && output)
		vs_prepare_recording(recording);
	if (!failure && vs_fork_job(&parent->job, options, &recording->output, recording->scratch,
				    &parent->before))
		failure = VS_RECORD_FAILED;
	if (!failure) {
		traced = start(&watch);
		failure = vs_start_job(parent, options, traced);
	}
	ended = !failure && vs_watch_job(&watch);
	vs_end_witness(&parent->witness);
	if (failure) {
		vs_abandon_recording(recording);
		return failure;
	}
	if (traced) {
		finish(&watch);
		hear_out_others(&watch);
		vs_close_cluster(&watch.cluster, NULL);
	}
	vs_close_ranks(&watch.ranks);
	return ended ? VS_RECORD_ENDED_JOB : vs_exit_status(parent->job.status);
}

static void serve(void *data)
{
	struct vs_watch *watch = data;
	struct vs_recording *recording = &watch->recording;
	bool traced;

	prctl(PR_SET_NAME, "verbscope-host");
	traced = !vs_take_signals(&watch->parent) && !vs_prepare_recording(recording) &&
		 start(watch);
	vs_open_members(&watch->members, &recording->output, traced ? recording->scratch : NULL);
	if (!traced) {
		for (; vs_now() - watch->members.greeted_ns < REFUSING_NS; vs_sleep(10 * VS_MS))
			vs_hear_members(&watch->members, &watch->ranks);
		return;
	}
	vs_watch_job(watch);
	if (!watch->members.some_ran) {
		vs_abandon_recording(recording);
		return;
	}
	finish(watch);
	vs_report_no_rank(&watch->ranks, recording->output.host);
	vs_close_cluster(&watch->cluster, vs_last_words(&watch->members));
}

int vs_reach_recorder(const struct vs_record_options *options, const struct vs_output *output,
		      int rank, char scratch[PATH_MAX])
{
	static struct vs_watch watch;

	watch = (struct vs_watch){
		.options = options,
		.recording = { .output = *output,
			       .ranks = output->launch.local_ranks,
			       .detached = true },
		.parent.job.status = -1,
	};
	memcpy(watch.recording.scratch, scratch, PATH_MAX);
	return vs_elect_recorder(output, rank, scratch, serve, &watch);
}
