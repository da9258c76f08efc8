#include "record/cluster/member.h"

#include "base/clock.h"
#include "record/cluster/election.h"
#include "record/host.h"
#include "record/job/parent.h"
#include "record/support.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

/* A recorder that is stopped, or stuck in the file system, must not keep the job. */
#define CAPTURE_NS (20 * VS_SECOND)
#define FAREWELL_NS (60 * VS_SECOND)

struct member {
	const struct vs_record_options *options;
	struct vs_parent parent;
	int recorder; /* the socket; negative without one */
	bool dismissed, leaving;
	int signal; /* that the recorder gave as its reason */
};

static void reaped(void *data, pid_t pid, int status)
{
	VS_SEND_NOTE(((struct member *)data)->recorder, VS_NOTE_REAPED, pid, status);
}

static void hear_recorder(struct member *member)
{
	struct vs_note note;
	int got;

	while ((got = vs_receive_note(member->recorder, &note, MSG_DONTWAIT)) > 0) {
		if (note.kind == VS_NOTE_SAY)
			dprintf(STDERR_FILENO, "%s", note.text);
		if (note.kind == VS_NOTE_END) {
			member->dismissed = true;
			member->signal = note.number;
		}
	}
	if (got)
		return;
	if (!member->leaving)
		vs_say("this host's recorder has died, so the trace stops here; the job runs on");
	close(member->recorder);
	member->recorder = -1;
}

static void pass_time(void *data, uint64_t deadline)
{
	struct member *member = data;
	struct pollfd sources[] = { { .fd = member->parent.signals, .events = POLLIN },
				    { .fd = member->recorder, .events = POLLIN } };
	uint64_t now = vs_now(), span = deadline > now ? deadline - now : 0;

	poll(sources, VS_COUNT(sources), span < VS_SECOND ? (int)(span / VS_MS) + 1 : 1000);
	vs_read_signals(&member->parent);
	if (member->parent.stop_signal && !member->dismissed)
		VS_SEND_NOTE(member->recorder, VS_NOTE_SIGNAL, member->parent.stop_signal);
	if (member->recorder >= 0)
		hear_recorder(member);
	vs_reap_children(&member->parent);
}

/* Returns whether the command is to be ended. Without a recorder, the limits are kept here. */
static bool await_end(struct member *member)
{
	const struct vs_parent *parent = &member->parent;
	uint64_t timeout = member->options->timeout_ns, start = vs_now();

	while (!member->dismissed && (parent->job.status < 0 || parent->stop_signal)) {
		uint64_t slack = member->recorder < 0 ? 0 : CAPTURE_NS;
		uint64_t deadline = parent->stop_signal ? parent->stop_ns + slack
				    : timeout		? start + timeout + 2 * slack
							: UINT64_MAX;

		if (vs_now() >= deadline)
			return true;
		pass_time(member, deadline);
	}
	return member->dismissed;
}

static void take_leave(struct member *member)
{
	uint64_t deadline = vs_now() + FAREWELL_NS;

	vs_end_witness(&member->parent.witness);
	member->leaving = member->dismissed = true;
	VS_SEND_NOTE(member->recorder, VS_NOTE_LEAVING);
	while (member->recorder >= 0 && vs_now() < deadline)
		pass_time(member, deadline);
}

int vs_run_as_member(const struct vs_record_options *options, const struct vs_output *output)
{
	struct member member = {
		.options = options,
		.parent = { .reaped = reaped, .pass_time = pass_time, .data = &member },
		.recorder = -1
	};
	struct vs_parent *parent = &member.parent;
	char scratch[PATH_MAX] = "";
	int status;

	if (vs_take_signals(parent))
		return VS_RECORD_FAILED;
	if (output)
		member.recorder = vs_reach_recorder(options, output, output->launch.rank, scratch);
	vs_become_parent(parent);
	status = vs_fork_job(&parent->job, options, output, scratch, &parent->before)
			 ? VS_RECORD_FAILED
			 : vs_start_job(parent, options, member.recorder >= 0);
	if (!status) {
		VS_SEND_NOTE(member.recorder, VS_NOTE_RUNS);
		if (await_end(&member)) {
			vs_end_descendants(parent, options, parent->stop_signal ?: member.signal);
			status = VS_RECORD_ENDED_JOB;
		} else {
			status = vs_exit_status(parent->job.status);
		}
	}
	take_leave(&member);
	return status;
}
