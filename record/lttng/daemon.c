#include "record/lttng/daemon.h"

#include "base/procfs.h"
#include "base/search_paths.h"
#include "base/units.h"
#include "record/lttng/sizes.h"
#include "record/support.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Hundreds of ranks may be starting beside it. */
#define PATIENCE_MS "60000"
#define PATIENCE_SECONDS "60"
/* What it says of the port that we give it. */
#define AGENT_COMPLAINT "bind to port 1:"
#define ALLOW_BLOCKING "LTTNG_UST_ALLOW_BLOCKING"

void vs_set_lttng_environment(const char *home, const char *plugin)
{
	static const char *const foreign[] = { "LTTNG_UST_APP_PATH", "LTTNG_UST_CTL_PATH",
					       "LTTNG_RUNDIR", "LTTNG_DEBUG_NOCLONE",
					       "LTTNG_ABORT_ON_ERROR" };

	for (size_t i = 0; i < VS_COUNT(foreign); i++)
		unsetenv(foreign[i]);
	setenv("LTTNG_HOME", home, 1);
	setenv("LTTNG_UST_CLOCK_PLUGIN", plugin, 1);
	setenv("LTTNG_UST_GETCPU_PLUGIN", plugin, 1);
	setenv(ALLOW_BLOCKING, "1", 1);
	setenv("LTTNG_UST_WITHOUT_BADDR_STATEDUMP", "1", 1);
	setenv("LTTNG_UST_REGISTER_TIMEOUT", PATIENCE_MS, 1);
	setenv("LTTNG_APP_SOCKET_TIMEOUT", PATIENCE_SECONDS, 1);
	/* We look for the names of errors in what they print. */
	setenv("LC_ALL", "C", 1);
}

void vs_prefer_lttng_in(const char *folder)
{
	char path[PATH_MAX];

	if (access(folder, F_OK))
		return;
	vs_set_list("PATH", folder, getenv("PATH"));
	setenv("LTTNG_CONSUMERD64_BIN", vs_path(path, folder, "lttng-consumerd"), 1);
	setenv("LTTNG_SESSION_CONFIG_XSD_PATH", folder, 1);
}

/* From 2.15 on it would write CTF 2. Unlike its variable, the option overrides lttng.conf too. */
static const char *format_option(void)
{
	return strverscmp(VS_LTTNG_RELEASE, "2.15") < 0 ? NULL : "--default-trace-format=ctf-1.8";
}

/*
 * The daemons keep the collector's blocked signals. A scheduler sends SIGTERM to every process of
 * the job at once, and they must outlive that to write the capture.
 */
static _Noreturn void become_daemon(const char *log, pid_t drainer)
{
	int in = open("/dev/null", O_RDONLY | O_CLOEXEC);
	int out = open(log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);

	vs_limit_daemons();
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != drainer || dup2(in, STDIN_FILENO) < 0 || dup2(out, STDOUT_FILENO) < 0 ||
	    dup2(out, STDERR_FILENO) < 0)
		_exit(1);
	/* That is for the drainer. Newer daemons refuse to start with it. */
	unsetenv(ALLOW_BLOCKING);
	/* It cannot bind that port, and so goes on without listening for Java and Python agents. */
	execlp(VS_SESSION_DAEMON, VS_SESSION_DAEMON, "--no-kernel", "--sig-parent",
	       "--agent-tcp-port=1", format_option(), NULL);
	dprintf(STDERR_FILENO, "%s (it is in the package lttng-tools)", strerror(errno));
	_exit(1);
}

bool vs_daemon_lives(pid_t daemon)
{
	struct vs_proc_stat stat;

	return !vs_read_proc_stat(daemon, &stat) && stat.state != 'Z';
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

/* The collector ends a drainer that waits too long. */
static bool await_readiness(pid_t daemon)
{
	siginfo_t info;
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR1);
	sigaddset(&signals, SIGCHLD);
	do
		if (sigwaitinfo(&signals, &info) == SIGUSR1 && info.si_pid == daemon)
			return true;
	while (waitpid(daemon, NULL, WNOHANG) != daemon);
	return false;
}

/* LTTng keeps a file for each user id, and root of one user namespace is not root of another. */
static bool names_foreign_file(const char *what)
{
	char pattern[64];
	struct stat file;
	glob_t found = { 0 };
	bool is_foreign;

	snprintf(pattern, sizeof(pattern), "/dev/shm/lttng-ust-wait-*-%u", getuid());
	is_foreign = !glob(pattern, 0, NULL, &found) && !stat(*found.gl_pathv, &file) &&
		     file.st_uid != getuid();
	if (is_foreign)
		vs_say("%s: %s belongs to another user; have it removed, or give the container its "
		       "own /dev/shm",
		       what, *found.gl_pathv);
	globfree(&found);
	return is_foreign;
}

void vs_explain_daemon(const char *home, const char *what)
{
	char path[PATH_MAX], text[4096] = "";
	const char *last = "it says nothing";

	if (names_foreign_file(what))
		return;
	vs_read_small_file(vs_path(path, home, VS_HOME_LOG), text, sizeof(text));
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
		if (*line && !strstr(line, AGENT_COMPLAINT))
			last = line;
	vs_say("%s: %s", what, last);
}

/* Each release has its own protocols. A daemon that gives no version will say more as it starts. */
static bool is_of_another_release(void)
{
	/* NOLINTNEXTLINE(cert-env33-c): the command is a constant */
	FILE *answer = popen("exec 2>/dev/null; " VS_SESSION_DAEMON " --version", "re");
	char version[32];
	bool is_other = answer && fscanf(answer, "%31[0-9.]", version) == 1 &&
			strncmp(version, VS_LTTNG_RELEASE ".", strlen(VS_LTTNG_RELEASE ".")) != 0;

	if (answer)
		pclose(answer);
	if (is_other)
		vs_say("the " VS_SESSION_DAEMON
		       " on PATH is version %s, and this verbscope was built "
		       "for " VS_LTTNG_RELEASE "; put that release first on PATH, or build again",
		       version);
	return is_other;
}

pid_t vs_start_daemon(const char *home)
{
	pid_t drainer = getpid(), daemon;
	char log[PATH_MAX];

	if (is_of_another_release())
		return -EPROTO;
	daemon = fork();
	if (daemon < 0)
		return vs_fail(-errno, "cannot start " VS_SESSION_DAEMON);
	if (!daemon)
		become_daemon(vs_path(log, home, VS_HOME_LOG), drainer);
	if (await_readiness(daemon))
		return daemon;
	vs_explain_daemon(home, "cannot start " VS_SESSION_DAEMON);
	return -ECHILD;
}
