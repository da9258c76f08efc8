#include "record/host.h"

#include "base/clock.h"
#include "record/cluster/meeting.h"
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
/* Long enough to find a lost host silent. */
#define LAST_WORD_NS (5 * VS_SECOND)

static bool start(struct vs_watch *watch)
{
	char pages[PATH_MAX];
	bool traced =
		*watch->recording.scratch && !vs_start_recording(&watch->recording, watch->options);

	vs_open_ranks(&watch->ranks,
		      traced ? vs_path(pages, watch->recording.scratch, VS_SCRATCH_PAGES) : NULL,
		      watch->recording.output.identity.run);
	if (traced) {
		vs_note_counters();
		vs_open_cluster(&watch->cluster, &watch->recording);
	}
	return traced;
}

/* Inside a launcher, a host's recorder knows only of its own ranks. */
static bool has_failed(const struct vs_watch *watch)
{
	return watch->options->patience_ns &&
	       (watch->ending || watch->ranks.has_failure || watch->parent.job.status > 0);
}

static void finish(struct vs_watch *watch)
{
	if (has_failed(watch))
		vs_ask_for_tail();
	if (has_failed(watch) && watch->recording.detached)
		vs_give_order(watch->cluster.trace, VS_ORDER_HAS_FAILED);
	VS_EMIT(record_end, .status = watch->parent.job.status);
	vs_finish_recording(&watch->recording);
	vs_report_losses(watch->recording.state, &watch->ranks, watch->options->lossless);
	watch->options->after_part(watch->recording.output.part);
	vs_await_verdict(&watch->verdicts);
}

/* Ranks on other hosts brought recorders of their own, which have no stderr. Returns whether there
 * were any ranks. */
static bool hear_out_others(const struct vs_watch *watch)
{
	struct vs_peers peers = { .trace = watch->cluster.trace,
				  .own_part = watch->cluster.heartbeat.part };
	bool has_ranks;

	vs_await_peers(&peers, FINISHING_NS, NULL, NULL);
	vs_report_other_hosts(&peers, &watch->ranks);
	has_ranks = peers.all || watch->ranks.all;
	vs_forget_peers(&peers);
	return has_ranks;
}

static void give_verdict(struct vs_watch *watch)
{
	vs_start_verdict(&watch->verdicts, watch->options, watch->recording.output.trace);
	vs_await_verdict(&watch->verdicts);
}

static bool is_finished(const struct vs_heartbeat *heartbeat, void *data)
{
	return heartbeat->finished;
}

static void beat_if_due(void *cluster)
{
	if (vs_beat_is_due(cluster))
		vs_beat(cluster, NULL);
}

/* Of a job that has failed. A host whose ranks go on for longer speaks when those end. */
static bool has_last_word(struct vs_watch *watch)
{
	const char *trace = watch->cluster.trace;
	struct vs_peers peers = { .trace = trace,
				  .own_part = watch->cluster.heartbeat.part,
				  .idle = beat_if_due,
				  .data = &watch->cluster };
	struct vs_meeting meeting = { .peers = &peers,
				      .name = "verdict",
				      .has_come = is_finished,
				      .least_ns = LAST_WORD_NS };
	int64_t place;

	if (!watch->options->command || !vs_find_order(trace, VS_ORDER_HAS_FAILED))
		return false;
	watch->cluster.heartbeat.finished = true;
	vs_beat(&watch->cluster, NULL);
	meeting.deadline = vs_now() + LAST_WORD_NS;
	vs_meet(&meeting);
	vs_forget_peers(&peers);
	place = meeting.saw_all ? vs_give_order(trace, VS_ORDER_LAST_VERDICT) : -1;
	return place == vs_find_order(trace, VS_ORDER_LAST_VERDICT);
}

int vs_record_around(const struct vs_record_options *options, const struct vs_output *output)
{
	static struct vs_watch watch;
	struct vs_recording *recording = &watch.recording;
	struct vs_parent *parent = &watch.parent;
	bool traced = false, ended, has_ranks;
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
		has_ranks = hear_out_others(&watch);
		/* The verdict needs a whole trace, and the orders. */
		watch.cluster.heartbeat.finished = watch.cluster.heartbeat.ended = true;
		vs_beat(&watch.cluster, NULL);
		if (has_ranks && has_failed(&watch))
			give_verdict(&watch);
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
	if (has_last_word(watch))
		give_verdict(watch);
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
