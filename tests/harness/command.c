#include "tests/harness/command.h"

#include "base/procfs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { GRACE_S = 5, TICK_US = 5000, CANNOT_RUN = 127 };

struct report {
	int status;
	bool timed_out;
	int leftovers;
};

static volatile sig_atomic_t cancelled;

static void cancel(int signal)
{
	cancelled = 1;
}

static time_t now_s(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec;
}

static bool become_ordinary_user(const char *home)
{
	return !setgroups(0, NULL) && !setgid(VS_ORDINARY_ID) && !setuid(VS_ORDINARY_ID) &&
	       !setenv("HOME", home, 1);
}

static _Noreturn void run_shell(const struct vs_command *command, const struct vs_child *child)
{
	int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);

	if (nothing < 0 || dup2(nothing, 0) < 0 || dup2(child->out, 1) < 0 ||
	    dup2(child->err, 2) < 0 || chdir(command->dir))
		_exit(CANNOT_RUN);
	if (command->as_user && !geteuid() && !become_ordinary_user(command->dir))
		_exit(CANNOT_RUN);
	/* A test runner that was started in the background has these ignored. */
	signal(SIGINT, SIG_DFL);
	signal(SIGQUIT, SIG_DFL);
	execl("/bin/bash", "bash", "-c", command->line, NULL);
	_exit(CANNOT_RUN);
}

/* Reaps whatever has ended. Returns whether any child is left. */
static bool reap(pid_t shell, struct report *report)
{
	int status;
	pid_t pid;

	while ((pid = waitpid(-1, &status, WNOHANG)) > 0)
		if (pid == shell)
			report->status =
				WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
	return pid == 0;
}

/* An unreaped child's id cannot be reused, so this never hits a stranger. */
static int kill_children(void)
{
	DIR *proc = opendir("/proc");
	int count = 0;

	if (!proc)
		_exit(CANNOT_RUN);
	for (struct dirent *entry; (entry = readdir(proc));) {
		pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
		struct vs_proc_stat stat;

		if (pid > 0 && !vs_read_proc_stat(pid, &stat) && stat.parent == getpid())
			count += !kill(pid, SIGKILL);
	}
	closedir(proc);
	return count;
}

static struct report watch(pid_t shell, int limit_s)
{
	struct report report = { .status = -1 };
	time_t deadline = now_s() + limit_s;

	while (reap(shell, &report) && report.status < 0 && now_s() <= deadline && !cancelled)
		usleep(TICK_US);
	report.timed_out = report.status < 0;
	if (report.timed_out)
		kill(shell, SIGTERM);

	deadline = now_s() + GRACE_S;
	while (reap(shell, &report) && now_s() < deadline)
		usleep(TICK_US);
	/* Each round's orphans become our children. */
	for (report.leftovers = reap(shell, &report) ? kill_children() : 0; reap(shell, &report);
	     usleep(TICK_US))
		kill_children();
	return report;
}

static _Noreturn void supervise(const struct vs_command *command, const struct vs_child *child,
				int to_test)
{
	signal(SIGTERM, cancel);
	signal(SIGINT, cancel);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	prctl(PR_SET_PDEATHSIG, SIGTERM);

	pid_t shell = fork();

	if (shell == 0)
		run_shell(command, child);
	if (shell < 0 || write(to_test, &shell, sizeof(shell)) < 0)
		_exit(CANNOT_RUN);

	struct report report = watch(shell, command->limit_s);

	_exit(write(to_test, &report, sizeof(report)) < 0);
}

/* Many processes write at once, and only appending keeps them from overwriting each other. */
static int open_capture(void)
{
	int fd = memfd_create("output", MFD_CLOEXEC);

	if (fd >= 0)
		fcntl(fd, F_SETFL, O_APPEND);
	return fd;
}

static void release(struct vs_child *child)
{
	if (child->supervisor > 0)
		waitpid(child->supervisor, NULL, 0);
	close(child->report);
	close(child->out);
	close(child->err);
}

int vs_start_command(const struct vs_command *command, struct vs_child *child)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return -errno;
	child->report = ends[0];
	child->out = open_capture();
	child->err = open_capture();
	child->supervisor = child->out < 0 || child->err < 0 ? -1 : fork();
	if (child->supervisor == 0)
		supervise(command, child, ends[1]);

	int error = child->supervisor < 0 ? errno : ECHILD;

	close(ends[1]);
	if (read(child->report, &child->pid, sizeof(child->pid)) == sizeof(child->pid))
		return 0;
	release(child);
	return -error;
}

int vs_finish_command(struct vs_child *child, struct vs_result *result)
{
	struct report report;
	bool reported =
		TEMP_FAILURE_RETRY(read(child->report, &report, sizeof(report))) == sizeof(report);

	if (reported)
		*result = (struct vs_result){ report.status, report.timed_out, report.leftovers,
					      vs_read_all(child->out), vs_read_all(child->err) };
	release(child);
	return reported ? 0 : -ECHILD;
}

void vs_cancel_command(const struct vs_child *child)
{
	kill(child->supervisor, SIGTERM);
}

char *vs_read_all(int fd)
{
	struct stat file;
	size_t size = fstat(fd, &file) ? 0 : file.st_size;
	char *text = calloc(size + 1, 1);

	if (!text || (size && pread(fd, text, size, 0) < 0))
		abort();
	return text;
}
