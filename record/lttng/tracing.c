#include "record/lttng/tracing.h"

#include "base/kernel.h"
#include "journal/writer.h"
#include "record/job/command.h"
#include "record/job/environment.h"
#include "record/lttng/calibration.h"
#include "record/lttng/recovery.h"
#include "record/lttng/scratch.h"
#include "record/lttng/sizes.h"
#include "record/support.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_COLLECTORS 4
/* Until the drainer has counted them. */
#define LIKELY_RANKS 8
/* A shorter one is read whole in a few seconds. */
#define LONG_TRACE (128 * VS_MIB)

static struct vs_journal journal;
static struct vs_thread_status thread_status;
static struct vs_writer writer;
static struct vs_journal_settings *settings;
static struct vs_state *shared_state;

bool vs_is_tracing(void)
{
	return writer.journal;
}

void vs_emit(enum vs_event_id id, struct vs_head *event)
{
	event->tid = (uint32_t)vs_thread_id();
	if (vs_is_tracing())
		vs_write_event(&writer, id, event, 0);
}

uint64_t vs_drained_until(void)
{
	return shared_state ? shared_state->drained_ns : 0;
}

void vs_ask_for_tail(void)
{
	struct vs_state *state = shared_state;

	if (state && state->fired_bytes > LONG_TRACE &&
	    (!state->ring || state->ring * state->processes > LONG_TRACE))
		state->whole_tails_wanted++;
}

void vs_tick_journal(void)
{
	if (settings)
		settings->tick++;
}

/* Ranks look for it before they look for the pages. */
static int mark_detached(const char *scratch)
{
	char path[PATH_MAX];
	FILE *file = fopen(vs_path(path, scratch, VS_DETACHED_RECORDER), "we");

	return !file || fprintf(file, "%d\n", getpid()) < 0 || fclose(file);
}

/* A kernel may have no such namespaces. */
static int name_pid_namespace(const char *scratch)
{
	char name[VS_PID_NAMESPACE_SIZE] = "", path[PATH_MAX];

	return readlink(VS_OWN_PID_NAMESPACE, name, sizeof(name) - 1) > 0 &&
	       symlink(name, vs_path(path, scratch, VS_PID_NAMESPACE));
}

static int furnish_scratch(const struct vs_recording *recording)
{
	const char *scratch = recording->scratch;
	char path[PATH_MAX];

	if ((recording->detached && mark_detached(scratch)) || name_pid_namespace(scratch) ||
	    symlink(recording->output.identity.run, vs_path(path, scratch, VS_SCRATCH_RUN)) ||
	    mkdir(vs_path(path, scratch, VS_SCRATCH_PAGES), 0700))
		return vs_fail(-errno, "cannot write to %s", scratch);
	return 0;
}

/* Else we would watch and stop strangers in place of the ranks. */
static int check_proc(void)
{
	char pid[16] = "";

	if (readlink("/proc/self", pid, sizeof(pid) - 1) > 0 && vs_pid_named(pid) == getpid())
		return 0;
	vs_say("/proc does not show the pids of this container; mount one of its own there");
	return -ESRCH;
}

int vs_prepare_recording(struct vs_recording *recording)
{
	char programs[PATH_MAX];
	int error = check_proc() ?: vs_find_programs(programs)
			    ?: vs_claim_part(&recording->output, recording->detached);

	recording->socket = recording->lock = -1;
	if (!error) {
		vs_clear_stale_scratch();
		vs_clear_if_stale(recording->scratch);
		recording->lock = vs_create_scratch(recording->scratch, recording->ranks,
						    recording->output.part, programs);
		error = MIN(recording->lock, 0);
	}
	if (error)
		*recording->scratch = '\0';
	else
		error = furnish_scratch(recording);
	if (error)
		vs_abandon_recording(recording);
	return error;
}

static struct vs_state plan(const struct vs_recording *recording,
			    const struct vs_record_options *options)
{
	struct vs_state state = { .ring = recording->output.ring,
				  .bound =
					  options->ring || options->lossless ? 0 : VS_DEFAULT_BOUND,
				  .ranks = recording->ranks,
				  .start_ns = vs_now() };

	vs_size_recording(&state, recording->scratch);
	return state;
}

/* The state comes last, as it shows that there is a journal to recover. */
static int create_journal(struct vs_recording *recording, const struct vs_state *planned,
			  bool lossless)
{
	const char *scratch = recording->scratch;
	struct vs_state *state = NULL;
	char path[PATH_MAX];

	settings =
		vs_create_mapped(vs_path(path, scratch, VS_SCRATCH_SETTINGS), sizeof(*settings), 0);
	if (settings && !vs_begin_calibration(scratch)) {
		settings->ring = planned->ring;
		settings->lossless = lossless;
		settings->has_counter = vs_counter_is_steady();
		settings->allowance =
			planned->journal_budget /
			(uint64_t)(planned->ranks > 0 ? planned->ranks : LIKELY_RANKS);
		writer = (struct vs_writer){ .status = &thread_status,
					     .has_counter = settings->has_counter,
					     .journal = &journal };
	}
	if (writer.journal && vs_open_journal(&journal, scratch) && vs_make_rings(&writer))
		state = vs_create_mapped(vs_path(path, scratch, VS_SCRATCH_STATE), sizeof(*state),
					 0);
	if (!state)
		return vs_fail(-errno, "cannot write to %s", scratch);
	*state = *planned;
	recording->state = shared_state = state;
	return 0;
}

static int start_collector(struct vs_recording *recording)
{
	int ends[2];
	pid_t collector;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return vs_fail(-errno, "cannot start the collector");
	collector = vs_start_collector(recording->scratch, NULL, ends[1]);
	close(ends[1]);
	recording->socket = ends[0];
	recording->collector = MAX(collector, 0);
	recording->collectors++;
	return MIN(collector, 0);
}

static int await_collector(struct vs_recording *recording)
{
	char ready;
	int status;

	if (read(recording->socket, &ready, 1) == 1)
		return 0;
	status = vs_wait_for(recording->collector);
	recording->collector = 0;
	/* If it exited, it has said why. */
	if (WIFSIGNALED(status))
		vs_say("the collector died as it started: %s", strsignal(WTERMSIG(status)));
	return -ECHILD;
}

void vs_replace_collector(struct vs_recording *recording)
{
	bool is_last = recording->collectors == MAX_COLLECTORS;

	vs_say("the collector has died; another takes over%s", is_last ? " when the job ends" : "");
	close(recording->socket);
	recording->socket = -1;
	recording->collector = 0;
	if (!is_last)
		start_collector(recording);
}

int vs_start_recording(struct vs_recording *recording, const struct vs_record_options *options)
{
	const struct vs_output *output = &recording->output;
	const struct vs_state planned = plan(recording, options);
	int error = vs_limits_suffice(&planned) ? 0 : -ENOMEM;
	char command[4096] = "";

	vs_raise_limits();
	error = error ?: create_journal(recording, &planned, options->lossless);
	if (!error) {
		if (options->command)
			vs_quote_command(command, sizeof(command), options->command,
					 options->keep_arguments);
		VS_EMIT(record_start, .format = VS_FORMAT, .run = output->identity.run,
			.host = output->host, .command = command, .rank = output->launch.rank,
			.ring = output->ring);
		error = start_collector(recording) ?: await_collector(recording);
	}
	if (error)
		vs_abandon_recording(recording);
	return error;
}

/* Returns the collector's wait status, or -1 if there is none. */
static int dismiss_collector(struct vs_recording *recording)
{
	pid_t collector = recording->collector;

	writer.journal = NULL;
	if (recording->socket >= 0)
		close(recording->socket);
	recording->socket = -1;
	recording->collector = 0;
	return collector ? vs_wait_for(collector) : -1;
}

static void remove_scratch(struct vs_recording *recording)
{
	if (*recording->scratch && !access(recording->scratch, F_OK))
		vs_close_part(recording->scratch);
	if (recording->lock >= 0)
		close(recording->lock);
	recording->lock = -1;
	*recording->scratch = '\0';
}

void vs_finish_recording(struct vs_recording *recording)
{
	int status = dismiss_collector(recording);

	/* One that exited has tried all that another would. */
	if (status && (WIFEXITED(status) || !vs_drain_journal(recording->scratch, NULL)))
		vs_say("the trace is incomplete: it lacks the last events");
	remove_scratch(recording);
}

void vs_abandon_recording(struct vs_recording *recording)
{
	dismiss_collector(recording);
	remove_scratch(recording);
	vs_abandon_output(&recording->output);
}
