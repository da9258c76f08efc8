#include "record/lttng/daemon.h"

#include "base/procfs.h"
#include "record/lttng/scratch.h"
#include "record/support.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define START_SECONDS 60

/*
 * The daemons keep the collector's blocked signals. A scheduler sends SIGTERM to every process of
 * the job at once, and they must outlive that to write the capture.
 */
static _Noreturn void become_daemon(const char *log, pid_t collector)
{
	int in = open("/dev/null", O_RDONLY), out = open(log, O_WRONLY | O_CREAT | O_APPEND, 0600);

	setpgid(0, 0);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != collector || dup2(in, STDIN_FILENO) < 0 || dup2(out, STDOUT_FILENO) < 0 ||
	    dup2(out, STDERR_FILENO) < 0)
		_exit(1);
	closefrom(STDERR_FILENO + 1);
	execlp("lttng-sessiond", "lttng-sessiond", "--no-kernel", "--sig-parent", NULL);
	dprintf(STDERR_FILENO, "%s (it is in the package lttng-tools)", strerror(errno));
	_exit(1);
}

bool vs_daemon_has_ended(pid_t daemon)
{
	siginfo_t info = { 0 };

	return !waitid(P_PID, (id_t)daemon, &info, WEXITED | WNOHANG | WNOWAIT) && info.si_pid;
}

pid_t vs_find_consumer(pid_t daemon)
{
	DIR *proc = opendir("/proc");
	pid_t consumer = 0;

	for (const char *name; !consumer && (name = vs_next_name(proc));) {
		char path[NAME_MAX + 16], program[32] = "";
		struct vs_proc_stat stat;

		if (!vs_pid_named(name) || vs_read_proc_stat(vs_pid_named(name), &stat) ||
		    stat.parent != daemon)
			continue;
		snprintf(path, sizeof(path), "/proc/%s/comm", name);
		vs_read_small_file(path, program, sizeof(program));
		if (strcmp(program, "lttng-runas\n") != 0)
			consumer = vs_pid_named(name);
	}
	vs_close_folder(proc);
	return consumer;
}

static int await_readiness(pid_t daemon)
{
	const struct timespec patience = { .tv_sec = START_SECONDS };
	siginfo_t info;
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR1);
	sigaddset(&signals, SIGCHLD);
	for (;;) {
		int signal = sigtimedwait(&signals, &info, &patience);

		if (signal < 0 && errno != EINTR)
			return -ETIMEDOUT;
		if (signal == SIGUSR1 && info.si_pid == daemon)
			return 0;
		if (vs_daemon_has_ended(daemon))
			return -ECHILD;
	}
}

static void explain(const char *log, int error)
{
	char text[4096] = "", *last;
	size_t length;

	vs_read_small_file(log, text, sizeof(text));
	length = strlen(text);
	while (length && text[length - 1] == '\n')
		text[--length] = '\0';
	last = strrchr(text, '\n');
	if (error == -ETIMEDOUT)
		vs_say("lttng-sessiond did not start within %d s", START_SECONDS);
	else
		vs_say("cannot start lttng-sessiond: %s",
		       last ? last + 1 : (length ? text : "it ended without a word"));
}

pid_t vs_start_daemon(const char *scratch)
{
	char log[PATH_MAX];
	pid_t collector = getpid(), daemon;
	int error;

	vs_path(log, scratch, VS_SCRATCH_LOG);
	/* So that the consumer can be waited for once its parent is gone. */
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	daemon = fork();
	if (daemon < 0)
		return vs_fail(-errno, "cannot start lttng-sessiond");
	if (!daemon)
		become_daemon(log, collector);
	setpgid(daemon, daemon);
	error = await_readiness(daemon);
	if (!error)
		return daemon;
	vs_end_daemon(daemon);
	explain(log, error);
	return error;
}

void vs_end_daemon(pid_t daemon)
{
	kill(-daemon, SIGKILL);
	while (vs_wait_for(-daemon) >= 0)
		;
}
