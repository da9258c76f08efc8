/*
 * verbscope-collector SCRATCH RING LOSSLESS RANKS: the recorder's other half. It owns the LTTng
 * daemons and the scratch folder. Its stdin is a socket: it sends one byte there when tracing is
 * on, and takes errands. It finishes the trace when the other end closes, however the recorder came
 * to its end.
 */
#include "record/lttng/collector.h"

#include "base/procfs.h"
#include "record/lttng/daemon.h"
#include "record/lttng/recovery.h"
#include "record/lttng/scratch.h"
#include "record/lttng/session.h"
#include "record/lttng/tails.h"
#include "record/support.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define SWEEP_MS 200
/* The daemon may wait long for a stopped rank. What is unwritten by then is recovered as a tail. */
#define STOP_SECONDS 5
#define START_SECONDS 60

static volatile sig_atomic_t daemon_group;

static void lose_patience(int signal)
{
	if (daemon_group)
		kill(-daemon_group, SIGKILL);
}

/* Only SIGKILL ends the collector. Signals that come from its own faults are not held back. */
static void set_up_signals(void)
{
	const struct sigaction on_alarm = { .sa_handler = lose_patience, .sa_flags = SA_RESTART };
	sigset_t blocked;

	sigfillset(&blocked);
	sigdelset(&blocked, SIGBUS);
	sigdelset(&blocked, SIGALRM);
	sigprocmask(SIG_SETMASK, &blocked, NULL);
	sigaction(SIGALRM, &on_alarm, NULL);
}

/* Held until exit. Where the file system has no locks, readers cannot tell that we run. */
static void hold_lock(const char *scratch)
{
	char path[PATH_MAX];
	int fd = open(vs_path(path, scratch, VS_SCRATCH_PART "/" VS_RECORDING_LOCK),
		      O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	if (fd >= 0)
		flock(fd, LOCK_EX);
}

/* Ranks stop emitting when it goes. */
static bool check_daemon(pid_t daemon)
{
	if (!vs_daemon_has_ended(daemon))
		return true;
	vs_say("lttng-sessiond has died, so the trace stops here; the job runs on");
	return false;
}

static pid_t check_consumer(pid_t consumer)
{
	struct vs_proc_stat stat;

	if (!consumer || (!vs_read_proc_stat(consumer, &stat) && stat.state != 'Z'))
		return consumer;
	vs_say("lttng-consumerd has died, so only each rank's latest events are kept from here "
	       "on; the job runs on");
	return 0;
}

static void collect(struct vs_sweeper *sweeper, pid_t daemon)
{
	struct pollfd recorder = { .fd = STDIN_FILENO, .events = POLLIN };
	bool lives = true, open = write(STDIN_FILENO, "", 1) == 1;
	pid_t consumer = vs_find_consumer(daemon);

	while (open) {
		char errand = -1;

		open = poll(&recorder, 1, SWEEP_MS) <= 0 || read(STDIN_FILENO, &errand, 1) == 1;
		if (errand == VS_WAKE_DAEMONS || !open)
			kill(-daemon, SIGCONT);
		if (errand == VS_END_DAEMONS && lives) {
			vs_say("LTTng's daemons keep a rank waiting, so the trace stops here; the "
			       "job runs on");
			kill(-daemon, SIGKILL);
			lives = false;
		}
		if (open)
			vs_sweep(sweeper);
		if (errand == VS_SWEEP)
			open = write(STDIN_FILENO, "", 1) == 1;
		lives = lives && check_daemon(daemon);
		consumer = lives ? check_consumer(consumer) : 0;
	}
	alarm(STOP_SECONDS);
	if (lives && consumer)
		vs_stop_session();
	alarm(0);
}

static int run(const char *scratch, const struct vs_session *session)
{
	struct vs_sweeper sweeper = { .scratch = scratch };
	pid_t daemon = vs_start_daemon(scratch);
	int error = MIN(daemon, 0);

	if (!error) {
		daemon_group = daemon;
		alarm(START_SECONDS);
		error = vs_start_session(scratch, session);
		alarm(0);
		if (!error)
			collect(&sweeper, daemon);
		vs_end_daemon(daemon);
	}
	vs_finish_part(&sweeper);
	return error;
}

int main(int argc, char **argv)
{
	char path[PATH_MAX];
	int error;

	if (argc != 5 || access(vs_path(path, argv[1], VS_SCRATCH_PART), F_OK)) {
		vs_say("the collector is run by `verbscope record`, not by hand");
		return EXIT_FAILURE;
	}
	set_up_signals();
	vs_unbind();
	hold_lock(argv[1]);
	vs_lock_scratch(argv[1], LOCK_SH);
	umask(077);
	error = run(argv[1],
		    &(struct vs_session){ strtoull(argv[2], NULL, 10), !strcmp(argv[3], "1"),
					  (int)strtol(argv[4], NULL, 10) });
	return error ? EXIT_FAILURE : EXIT_SUCCESS;
}
