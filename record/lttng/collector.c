/*
 * verbscope-collector SCRATCH [COPY]: the recorder's other half. It keeps a drainer running, keeps
 * the part within its bound, and finishes it. Its stdin is a socket: it sends a byte there when
 * tracing is on, and finishes when the other end closes, however the recorder came to its end.
 *
 * It goes on from whatever an earlier one left, so with nothing on its stdin it recovers a journal.
 * With COPY, a folder of links to the part's files, it adds to that alone and leaves the journal.
 */
#include "record/lttng/bound.h"
#include "record/lttng/drainers.h"
#include "record/lttng/recovery.h"
#include "record/lttng/scratch.h"
#include "record/lttng/sizes.h"
#include "record/lttng/streams.h"
#include "record/support.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define TICK_MS 50
/* Counted in ticks, as time in which we were all suspended must not count. */
#define SECONDS(count) ((count)*1000 / TICK_MS)
#define WAKE_TICKS SECONDS(1)
#define STUCK_TICKS SECONDS(10)
#define START_TICKS SECONDS(60)
/* So many drainers in a row may fail soon. Then each further one waits for that time. */
#define MAX_FAILURES 3
#define SOON_TICKS SECONDS(30)

struct collector {
	const char *scratch;
	bool is_copy;
	struct vs_state *state;
	struct vs_journal_settings *settings;
	struct vs_bound bound;
	int children; /* a signalfd */

	struct vs_drainer drainer, tail;
	uint64_t rounds;
	unsigned age, idle_ticks, tail_age, failures, tail_failures, times_stuck;
	uint32_t tails_wanted, whole_tails_wanted;
	bool is_finishing, has_traced, is_drained, has_complained;
};

static void complain(struct collector *collector, int error)
{
	if (error && !collector->has_complained)
		vs_fail(error, "the trace may be incomplete: cannot write it");
	collector->has_complained |= error != 0;
}

/* Only SIGKILL ends the collector and all below it. Signals that come from faults are not held
 * back. */
static int set_up_signals(void)
{
	sigset_t signals;

	sigfillset(&signals);
	sigdelset(&signals, SIGBUS);
	sigprocmask(SIG_SETMASK, &signals, NULL);
	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	return signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
}

static void start_drainer(struct collector *collector)
{
	collector->age = collector->idle_ticks = 0;
	if (vs_start_drainer(&collector->drainer, collector->scratch, collector->state, 0))
		collector->failures++;
	else if (collector->is_finishing)
		vs_dismiss_drainer(&collector->drainer);
}

static void end_drainer(struct collector *collector, bool has_ended)
{
	struct vs_drainer *drainer = &collector->drainer;
	int error = vs_write_error(drainer), status = vs_end_drainer(drainer);

	complain(collector, error);
	if (has_ended && WIFSIGNALED(status))
		vs_say("the drainer has died; another takes over");
	collector->is_drained = !status && !error;
	collector->failures = collector->age < SOON_TICKS ? collector->failures + 1 : 1;
	collector->age = 0;
	collector->bound.was_refused = error == -ENOSPC || error == -EDQUOT;
	if (!collector->is_copy)
		vs_keep_bound(&collector->bound, true);
	if (drainer->is_ready)
		complain(collector, vs_finish_session_folder(drainer->folder));
	else
		vs_remove_tree(drainer->folder);
}

/* Where the host or its disk is merely slow, each drainer in turn would be cut off as soon. */
static unsigned patience(const struct collector *collector)
{
	return collector->drainer.is_ready
		       ? MIN(STUCK_TICKS * (1 + collector->times_stuck), START_TICKS)
		       : START_TICKS;
}

static void mind_drainer(struct collector *collector, bool has_ticked)
{
	struct vs_drainer *drainer = &collector->drainer;
	bool has_ended = vs_drainer_has_ended(drainer), is_stuck;

	if (drainer->is_ready && !collector->has_traced) {
		collector->has_traced = true;
		send(STDIN_FILENO, "", 1, MSG_NOSIGNAL);
	}
	collector->age += has_ticked;
	collector->idle_ticks = collector->rounds == collector->state->rounds
					? collector->idle_ticks + has_ticked
					: 0;
	collector->rounds = collector->state->rounds;
	if (has_ticked && collector->idle_ticks % WAKE_TICKS == WAKE_TICKS - 1)
		kill(-drainer->pid, SIGCONT);
	is_stuck = collector->idle_ticks >= patience(collector);
	collector->times_stuck += is_stuck;
	if (is_stuck)
		vs_say("LTTng has stopped writing; another daemon takes over");
	if (has_ended || is_stuck ||
	    (has_ticked && collector->age % WAKE_TICKS == 0 && vs_write_error(drainer)))
		end_drainer(collector, has_ended);
}

static void start_tail(struct collector *collector)
{
	collector->tails_wanted = collector->state->tails_wanted;
	collector->whole_tails_wanted = collector->state->whole_tails_wanted;
	collector->tail_age = 0;
	vs_start_drainer(&collector->tail, collector->scratch, collector->state,
			 collector->whole_tails_wanted ? vs_now() : collector->state->deleted_ns);
}

/* It has all that earlier ones had, as far as that is still needed. */
static void publish_tail(const char *draft)
{
	glob_t earlier = vs_list_paths(VS_TAIL_PREFIX "*");

	rename(draft, draft + 1);
	for (size_t i = 0; i < earlier.gl_pathc; i++)
		vs_remove_tree(earlier.gl_pathv[i]);
	globfree(&earlier);
}

static void mind_tail(struct collector *collector, bool has_ticked)
{
	struct vs_drainer *tail = &collector->tail;
	int error, status;

	collector->tail_age += has_ticked;
	if (!vs_drainer_has_ended(tail) && collector->tail_age < 2 * START_TICKS)
		return;
	error = vs_write_error(tail);
	status = vs_end_drainer(tail);
	error = error ?: status ? -EIO : vs_finish_session_folder(tail->folder);
	collector->tail_failures = error ? collector->tail_failures + 1 : 0;
	if (!error) {
		publish_tail(tail->folder);
		return;
	}
	vs_remove_tree(tail->folder);
	if (collector->tail_failures < MAX_FAILURES)
		start_tail(collector);
	else
		complain(collector, error);
}

static void begin_finishing(struct collector *collector)
{
	collector->is_finishing = true;
	collector->failures = 0;
	if (collector->drainer.pid)
		vs_dismiss_drainer(&collector->drainer);
}

static void pass_time(struct collector *collector, int ms)
{
	static uint64_t ticked_ns;
	const struct vs_drainer *drainer = &collector->drainer;
	struct pollfd sources[] = {
		{ .fd = collector->is_finishing ? -1 : STDIN_FILENO, .events = POLLIN },
		{ .fd = collector->children, .events = POLLIN },
		{ .fd = drainer->pid ? drainer->socket : -1, .events = POLLIN },
	};
	struct signalfd_siginfo child;
	bool has_ticked;

	poll(sources, VS_COUNT(sources), ms);
	(void)!read(collector->children, &child, sizeof(child));
	has_ticked = vs_now() - ticked_ns >= TICK_MS * VS_MS;
	if (has_ticked) {
		ticked_ns = vs_now();
		collector->settings->tick++;
	}
	if (sources[0].revents)
		begin_finishing(collector);
	if (drainer->pid)
		mind_drainer(collector, has_ticked);
	else if (collector->failures >= MAX_FAILURES && has_ticked &&
		 ++collector->age >= SOON_TICKS)
		collector->failures = MAX_FAILURES - 1;
	if (collector->tail.pid)
		mind_tail(collector, has_ticked);
	if (collector->is_copy)
		collector->state->looked_bytes = collector->state->fired_bytes;
	else if (has_ticked || sources[2].revents)
		vs_keep_bound(&collector->bound, false);
}

/* If not even the first drainer of a recording starts, the job is not run. */
static bool has_given_up(const struct collector *collector)
{
	if (!collector->state->drained_ns && !collector->has_traced)
		return collector->failures;
	return collector->is_finishing && collector->failures >= MAX_FAILURES;
}

static void collect(struct collector *collector)
{
	for (int ms = 0; !collector->is_drained && !has_given_up(collector); ms = TICK_MS) {
		pass_time(collector,
			  collector->drainer.pid || collector->failures >= MAX_FAILURES ? ms : 0);
		if (!collector->drainer.pid && !collector->is_drained && !has_given_up(collector) &&
		    collector->failures < MAX_FAILURES)
			start_drainer(collector);
		if (!collector->is_finishing && !collector->tail.pid &&
		    (collector->tails_wanted != collector->state->tails_wanted ||
		     collector->whole_tails_wanted != collector->state->whole_tails_wanted))
			start_tail(collector);
	}
	while (collector->tail.pid)
		pass_time(collector, TICK_MS);
	collector->tail_failures = 0;
	if (collector->state->deleted_ns || collector->state->whole_tails_wanted)
		start_tail(collector);
	while (collector->tail.pid)
		pass_time(collector, TICK_MS);
}

static void finish_earlier_folders(struct collector *collector)
{
	glob_t folders = vs_list_paths(VS_EVENTS_PREFIX "*");

	/* Each collector has finished all but its last. */
	if (folders.gl_pathc)
		complain(collector,
			 vs_finish_session_folder(folders.gl_pathv[folders.gl_pathc - 1]));
	globfree(&folders);
}

/* Held until exit. Where the file system has no locks, readers cannot tell that we run. */
static void hold_lock(void)
{
	int fd = open(VS_RECORDING_LOCK, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	if (fd >= 0)
		flock(fd, LOCK_EX);
}

int main(int argc, char **argv)
{
	static struct collector collector;
	char part[PATH_MAX];

	collector.scratch = argc == 2 || argc == 3 ? argv[1] : "";
	collector.is_copy = argc == 3;
	collector.bound.state = collector.state = vs_map_state(collector.scratch);
	collector.settings = vs_map_settings(collector.scratch);
	if (!collector.state || !collector.settings) {
		vs_say("the collector is run by `verbscope record`, not by hand");
		return EXIT_FAILURE;
	}
	if (chdir(collector.is_copy ? argv[2]
				    : vs_path(part, collector.scratch, VS_SCRATCH_PART))) {
		vs_fail(-errno, "cannot write the trace");
		return EXIT_FAILURE;
	}
	collector.children = set_up_signals();
	vs_unbind();
	vs_raise_limits();
	umask(077);
	/* So that the daemons can be waited for once their drainer is gone. */
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	vs_outwait_daemons(collector.scratch);
	if (!collector.is_copy) {
		hold_lock();
		vs_lock_scratch(collector.scratch, LOCK_SH | LOCK_NB);
		finish_earlier_folders(&collector);
	}
	collect(&collector);
	vs_note_drop(&collector.bound);
	/* Else the journal stays. Unless its recorder is there to remove it, a reader tries again.
	 */
	if (collector.is_drained && !collector.is_copy)
		vs_close_part(collector.scratch);
	return collector.is_drained ? EXIT_SUCCESS : EXIT_FAILURE;
}
