#include "inspect/export/draft.h"

#include "format/layout.h"
#include "inspect/output.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static int refuse(const struct vs_draft *draft, int error)
{
	if (error == EEXIST || error == ENOTEMPTY)
		return vs_trouble(
			"%s exists, and is not overwritten; remove it or choose another name",
			draft->name);
	return vs_trouble("cannot write %s: %s", draft->name, strerror(error));
}

/* The working folder does not count: the shell would be left in one that has no name. */
static bool is_spare_folder(const char *path, const struct stat *found)
{
	DIR *folder = S_ISDIR(found->st_mode) ? opendir(path) : NULL;
	bool is_empty = folder && !vs_next_name(folder);
	struct stat here;

	vs_close_folder(folder);
	return is_empty &&
	       (stat(".", &here) || here.st_dev != found->st_dev || here.st_ino != found->st_ino);
}

/* These two return 0 or an errno. */
static int prepare(struct vs_draft *draft)
{
	size_t length = strlen(draft->name);
	char parent[PATH_MAX];
	struct stat found;

	if (length >= PATH_MAX)
		return ENAMETOOLONG;
	if (!draft->is_folder && draft->name[length - 1] == '/')
		return EISDIR;
	while (length > 1 && draft->name[length - 1] == '/')
		length--;
	snprintf(draft->target, sizeof(draft->target), "%.*s", (int)length, draft->name);
	if (lstat(draft->target, &found)) {
		if (errno != ENOENT)
			return errno;
	} else if (!draft->is_folder || !is_spare_folder(draft->target, &found)) {
		return EEXIST;
	}
	memcpy(parent, draft->target, sizeof(parent));
	if (!mkdtemp(vs_path(draft->folder, dirname(parent), ".verbscope-export.XXXXXX")))
		return errno;
	vs_path(draft->path, draft->folder, "output");
	return 0;
}

/*
 * rename() replaces no folder that holds anything. For a file the name is claimed first, as not
 * every file system has RENAME_NOREPLACE or hard links.
 */
static int publish(const struct vs_draft *draft)
{
	int error;

	if (!draft->is_folder) {
		int claim = open(draft->target, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

		if (claim < 0)
			return errno;
		close(claim);
	}
	if (!rename(draft->path, draft->target))
		return 0;
	error = errno;
	if (!draft->is_folder)
		unlink(draft->target);
	return error;
}

/* Not SIGKILL, so that the writer can remove its copy of the trace. */
#define STOP_WRITING SIGALRM

static void hold_signals(sigset_t *held, sigset_t *before)
{
	static const int fatal[] = { SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
				     SIGUSR1, SIGUSR2, SIGALRM, SIGPIPE };
	struct sigaction action;

	sigemptyset(held);
	sigaddset(held, SIGCHLD);
	for (size_t i = 0; i < VS_COUNT(fatal); i++)
		if (!sigaction(fatal[i], NULL, &action) && action.sa_handler != SIG_IGN)
			sigaddset(held, fatal[i]);
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, held, before);
}

/* A signal ends the child at once, and stays pending for this process. */
static int supervise(const struct vs_draft *draft, pid_t child, const sigset_t *held)
{
	int status, fatal = 0;

	while (waitpid(child, &status, WNOHANG) != child) {
		int signal = sigwaitinfo(held, NULL);

		if (signal > 0 && signal != SIGCHLD) {
			fatal = signal;
			kill(child, STOP_WRITING);
			kill(child, SIGCONT);
		}
	}
	if (fatal) {
		raise(fatal);
		return VS_EXIT_TROUBLE;
	}
	return WIFEXITED(status) ? WEXITSTATUS(status)
				 : vs_trouble("cannot write %s: the writer was ended: %s",
					      draft->name, strsignal(WTERMSIG(status)));
}

int vs_write_whole(struct vs_draft *draft,
		   int (*write_draft)(const struct vs_draft *draft, const void *data),
		   const void *data)
{
	int status = VS_EXIT_OK, error;
	sigset_t held, before;
	pid_t child;

	hold_signals(&held, &before);
	error = prepare(draft);
	if (!error) {
		child = fork();
		if (!child) {
			prctl(PR_SET_PDEATHSIG, SIGKILL);
			signal(STOP_WRITING, SIG_DFL);
			sigdelset(&held, STOP_WRITING);
			sigprocmask(SIG_SETMASK, &held, NULL);
			/* A write beyond `ulimit -f` then fails as one to a full disk does. */
			signal(SIGXFSZ, SIG_IGN);
			exit(write_draft(draft, data));
		}
		if (child < 0)
			error = errno;
		else
			status = supervise(draft, child, &held);
		if (!error && !status)
			error = publish(draft);
		vs_remove_tree(draft->folder);
	}
	sigprocmask(SIG_SETMASK, &before, NULL);
	return error ? refuse(draft, error) : status;
}
