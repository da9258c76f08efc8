/*
 * verbscope-collector SCRATCH RING LOSSLESS: the recorder's other half. It owns the LTTng daemons
 * and the scratch folder. Its stdin is a socket: it sends one byte there when tracing is on, and
 * answers each byte with another once it has swept. It finishes the trace when the other end
 * closes, however the recorder came to its end.
 */
#include "record/daemon.h"
#include "record/scratch.h"
#include "record/session.h"
#include "record/support.h"
#include "record/tails.h"
#include "tracepoints/layout.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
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

/* Inside a launcher we inherit the rank's binding, and would take turns with it on one core. */
static void unbind(void)
{
	cpu_set_t all;

	memset(&all, 0xff, sizeof(all));
	sched_setaffinity(0, sizeof(all), &all);
}

/* Held until exit. Where the file system has no locks, readers cannot tell that we run. */
static void hold_lock(const char *scratch)
{
	char path[PATH_MAX];
	int fd = open(vs_path(path, scratch, VS_SCRATCH_PART "/" VS_RECORDING_LOCK),
		      O_RDWR | O_CREAT | O_CLOEXEC, 0666);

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

static void collect(const char *scratch, pid_t daemon)
{
	struct pollfd recorder = { .fd = STDIN_FILENO, .events = POLLIN };
	struct vs_sweeper sweeper = { .scratch = scratch };
	bool lives = true;

	for (bool asked = true; !asked || write(STDIN_FILENO, "", 1) == 1;) {
		char byte;

		asked = poll(&recorder, 1, SWEEP_MS) > 0;
		if (asked && read(STDIN_FILENO, &byte, 1) != 1)
			break;
		vs_sweep(&sweeper);
		lives = lives && check_daemon(daemon);
	}
	if (lives)
		check_daemon(daemon);
	alarm(STOP_SECONDS);
	vs_stop_session();
	alarm(0);
	vs_end_daemon(daemon);
	vs_sweep_all(&sweeper);
}

static int run(const char *scratch, uint64_t ring, bool lossless)
{
	pid_t daemon = vs_start_daemon(scratch);
	int error;

	if (daemon < 0)
		return daemon;
	daemon_group = daemon;
	alarm(START_SECONDS);
	error = vs_start_session(scratch, ring, lossless);
	alarm(0);
	if (error)
		vs_end_daemon(daemon);
	else
		collect(scratch, daemon);
	return error;
}

int main(int argc, char **argv)
{
	char path[PATH_MAX];
	int error;

	if (argc != 4 || access(vs_path(path, argv[1], VS_SCRATCH_PART), F_OK)) {
		vs_say("the collector is run by `verbscope record`, not by hand");
		return EXIT_FAILURE;
	}
	set_up_signals();
	unbind();
	hold_lock(argv[1]);
	error = run(argv[1], strtoull(argv[2], NULL, 10), !strcmp(argv[3], "1"));
	vs_remove_tree(argv[1]);
	return error ? EXIT_FAILURE : EXIT_SUCCESS;
}
