#include "record/lttng/recovery.h"

#include "record/lttng/scratch.h"
#include "record/support.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* A journal whose trace has gone is kept this long, as it may only have been moved. */
#define ORPHAN_SECONDS (7L * 24 * 3600)

/* The heartbeat of the part that `scratch` belongs to, unless a later run has taken its place. */
static bool find_heartbeat(const char *scratch, struct vs_heartbeat *heartbeat,
			   char trace[PATH_MAX])
{
	char link[PATH_MAX], *slash;

	if (!realpath(vs_path(link, scratch, VS_SCRATCH_PART), trace))
		return false;
	slash = strrchr(trace, '/');
	*slash = '\0';
	if (vs_read_heartbeat(heartbeat, trace, slash + 1) && !strcmp(heartbeat->scratch, scratch))
		return true;
	vs_clear_heartbeat(heartbeat);
	return false;
}

/* In a session of its own, so that what ends the recorder's process group leaves it to finish. */
static _Noreturn void become_collector(const char *scratch, const char *copy, int socket)
{
	char path[PATH_MAX];

	setsid();
	dup2(socket < 0 ? open("/dev/null", O_RDONLY) : socket, STDIN_FILENO);
	dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
	/* If the user closed it, what stands in for it would be closed by exec. */
	fcntl(STDERR_FILENO, F_SETFD, 0);
	vs_close_from(STDERR_FILENO + 1);
	unsetenv("LD_PRELOAD");
	/* Else each of the daemons' threads reserves 64 MiB, which counts against `ulimit -v`. */
	setenv("MALLOC_ARENA_MAX", "1", 1);
	execl(vs_program_in(path, scratch, VS_COLLECTOR), VS_COLLECTOR, scratch, copy, NULL);
	vs_fail(-errno, "cannot run %s", path);
	_exit(EXIT_FAILURE);
}

pid_t vs_start_collector(const char *scratch, const char *copy, int socket)
{
	pid_t collector = fork();

	if (!collector)
		become_collector(scratch, copy, socket);
	return collector < 0 ? vs_fail(-errno, "cannot start the collector") : collector;
}

bool vs_drain_journal(const char *scratch, const char *copy)
{
	char path[PATH_MAX];
	pid_t collector;

	/* The folder may be another release's, or its recorder may have been killed at once. */
	if (access(vs_path(path, scratch, VS_SCRATCH_STATE), F_OK))
		return false;
	collector = vs_start_collector(scratch, copy, -1);
	return collector > 0 && !vs_wait_for(collector);
}

void vs_close_part(const char *scratch)
{
	char trace[PATH_MAX], path[PATH_MAX];
	struct vs_heartbeat heartbeat;

	if (find_heartbeat(scratch, &heartbeat, trace)) {
		heartbeat.finished = true;
		vs_write_heartbeat(&heartbeat, trace);
		vs_clear_heartbeat(&heartbeat);
	}
	remove(vs_path(path, scratch, VS_SCRATCH_PART "/" VS_RECORDING_LOCK));
	vs_remove_tree(scratch);
}

/* A descriptor, once no other process is recovering it; or a negative errno if it is in use. */
static int take_over(const char *scratch)
{
	int lock = vs_lock_scratch(scratch, LOCK_EX | LOCK_NB);

	if (lock != -EWOULDBLOCK)
		return lock;
	lock = vs_lock_scratch(scratch, LOCK_SH);
	if (lock >= 0)
		close(lock);
	return vs_lock_scratch(scratch, LOCK_EX | LOCK_NB);
}

/* The files become links, and so do folders below `depth`. */
static void mirror(const char *from, const char *to, int depth) /* NOLINT(misc-no-recursion) */
{
	DIR *folder = depth ? opendir(from) : NULL;
	char source[PATH_MAX], copy[PATH_MAX];

	if (!folder)
		(void)!symlink(from, to);
	else if (!mkdir(to, 0700))
		for (const char *name; (name = vs_next_name(folder));)
			mirror(vs_path(source, from, name), vs_path(copy, to, name), depth - 1);
	vs_close_folder(folder);
}

static bool is_same_folder(const char *a, const char *b)
{
	struct stat p, q;

	return !stat(a, &p) && !stat(b, &q) && p.st_dev == q.st_dev && p.st_ino == q.st_ino;
}

/* A trace may come from anyone, and name any folder. */
static bool is_scratch_of(const struct vs_heartbeat *heartbeat)
{
	const char *name = strrchr(heartbeat->scratch, '/');
	char path[PATH_MAX], run[VS_RUN_SIZE] = "";

	return name && !strncmp(name + 1, VS_SCRATCH_PREFIX, strlen(VS_SCRATCH_PREFIX)) &&
	       readlink(vs_path(path, heartbeat->scratch, VS_SCRATCH_RUN), run, sizeof(run) - 1) >
		       0 &&
	       !strcmp(run, heartbeat->identity.run);
}

bool vs_recover_part(const char *trace, const struct vs_heartbeat *heartbeat, const char *stand_in)
{
	int lock = is_scratch_of(heartbeat) ? take_over(heartbeat->scratch) : -1;
	char path[PATH_MAX], part[PATH_MAX];
	bool stands_in = false;

	if (lock < 0)
		return false;
	if (realpath(vs_path(path, trace, heartbeat->part), part)) {
		if (!access(part, W_OK) &&
		    is_same_folder(part, vs_path(path, heartbeat->scratch, VS_SCRATCH_PART))) {
			vs_drain_journal(heartbeat->scratch, NULL);
		} else if (*stand_in) {
			/* PART/events-N/ust/uid/UID/64-bit/FILE */
			mirror(part, stand_in, 6);
			stands_in = vs_drain_journal(heartbeat->scratch, stand_in);
		}
	}
	close(lock);
	return stands_in;
}

void vs_clear_if_stale(const char *scratch)
{
	int lock = vs_lock_scratch(scratch, LOCK_EX | LOCK_NB);
	char trace[PATH_MAX], path[PATH_MAX];
	struct vs_heartbeat heartbeat;
	struct stat folder;

	if (lock < 0)
		return;
	if (find_heartbeat(scratch, &heartbeat, trace)) {
		/* After a reboot, the clock no longer fits its records. */
		if (vs_is_local(&heartbeat) &&
		    !access(vs_path(path, scratch, VS_SCRATCH_PART), W_OK))
			vs_drain_journal(scratch, NULL);
		vs_clear_heartbeat(&heartbeat);
	}
	if (!lstat(vs_path(path, scratch, VS_SCRATCH_RUN), &folder) && S_ISLNK(folder.st_mode) &&
	    time(NULL) - folder.st_mtime > ORPHAN_SECONDS)
		vs_remove_tree(scratch);
	close(lock);
}

void vs_clear_stale_scratch(void)
{
	vs_visit_scratch_folders(vs_clear_if_stale);
}
