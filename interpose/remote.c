#include "interpose/remote.h"

#include "base/environment.h"
#include "base/procfs.h"
#include "interpose/libc.h"
#include "journal/page.h"
#include "journal/writer.h"

#include <errno.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>

/* 0 if the recorder is not detached. */
static pid_t detached_recorder(const char *pages)
{
	const char *slash = strrchr(pages, '/');
	char path[PATH_MAX], pid[16] = "";

	snprintf(path, sizeof(path), "%.*s/" VS_DETACHED_RECORDER, slash ? (int)(slash - pages) : 0,
		 pages);
	vs_read_small_file(path, pid, sizeof(pid));
	return (pid_t)strtol(pid, NULL, 10);
}

bool vs_has_other_pids(const char *pages)
{
	static const char link[] = "/../" VS_PID_NAMESPACE;
	char path[VS_JOURNAL_PATH_SIZE + sizeof(link)];
	char theirs[VS_PID_NAMESPACE_SIZE] = "", ours[VS_PID_NAMESPACE_SIZE] = "";

	if (strlen(pages) >= VS_JOURNAL_PATH_SIZE)
		return false;
	stpcpy(stpcpy(path, pages), link);
	if (readlink(path, theirs, sizeof(theirs) - 1) < 0)
		return false;
	return readlink(VS_OWN_PID_NAMESPACE, ours, sizeof(ours) - 1) < 0 ||
	       strcmp(ours, theirs) != 0;
}

void vs_join_recorder(const char *pages)
{
	static bool joined;
	const char *first_host = getenv(VS_ENV_HOST);
	char *command[] = { getenv(VS_ENV_PROGRAM), "record", "--join", getenv(VS_ENV_JOIN), NULL };
	char host[HOST_NAME_MAX + 1] = "";
	pid_t child;

	if (joined || !first_host || !command[0] || !command[3] ||
	    gethostname(host, sizeof(host) - 1) || !strcmp(host, first_host))
		return;
	/* A container has a name of its own, and yet may see the first recorder. */
	if (!access(pages, W_OK) && !detached_recorder(pages))
		return;
	joined = true;
	if (!posix_spawn(&child, command[0], NULL, NULL, command, environ))
		while (VS_LIBC(waitpid)(child, NULL, 0) < 0 && errno == EINTR)
			;
}

void vs_admit_recorder(const char *pages)
{
	pid_t recorder = detached_recorder(pages);

	if (recorder && !vs_has_other_pids(pages))
		prctl(PR_SET_PTRACER, (unsigned long)recorder);
}
