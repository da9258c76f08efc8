#include "record/lttng/drainers.h"

#include "base/procfs.h"
#include "format/layout.h"
#include "record/lttng/daemon.h"
#include "record/lttng/scratch.h"
#include "record/lttng/streams.h"
#include "record/support.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define ORPHAN_NS (2 * VS_SECOND)

/* After the highest that the part has. A tail is a draft until it is whole. */
static void name_folder(struct vs_drainer *drainer, bool is_tail)
{
	const char *prefix = is_tail ? VS_TAIL_PREFIX : VS_EVENTS_PREFIX;
	glob_t others = vs_list_paths(is_tail ? VS_TAIL_PREFIX "*" : VS_EVENTS_PREFIX "*");
	pid_t last = others.gl_pathc
			     ? vs_pid_named(others.gl_pathv[others.gl_pathc - 1] + strlen(prefix))
			     : 0;

	snprintf(drainer->folder, sizeof(drainer->folder), "%s%s%ld", is_tail ? "." : "", prefix,
		 last + 1L);
	globfree(&others);
}

static int make_folders(struct vs_drainer *drainer, const char *scratch)
{
	char output[PATH_MAX], link[PATH_MAX];

	vs_remove_tree(drainer->folder);
	if (mkdir(drainer->folder, 0700) || !realpath(drainer->folder, output))
		return vs_fail(-errno, "cannot write the trace");
	if (!mkdtemp(vs_path(drainer->home, scratch, VS_SCRATCH_HOME "XXXXXX")) ||
	    symlink(output, vs_path(link, drainer->home, VS_HOME_OUTPUT)))
		return vs_fail(-errno, "cannot write to %s", scratch);
	return 0;
}

/* Its daemons inherit the lock on their home, which so tells when all have gone. */
static _Noreturn void become_drainer(const struct vs_drainer *drainer, int socket,
				     const char *scratch, const uint64_t times[3])
{
	char path[PATH_MAX], words[3][24];

	setpgid(0, 0);
	dup2(socket, STDIN_FILENO);
	flock(open(drainer->home, O_RDONLY | O_DIRECTORY), LOCK_SH);
	for (int i = 0; i < 3; i++)
		snprintf(words[i], sizeof(words[i]), "%" PRIu64, times[i]);
	execl(vs_program_in(path, scratch, VS_DRAINER), VS_DRAINER, scratch, drainer->home,
	      words[0], words[1], words[2], NULL);
	vs_fail(-errno, "cannot run %s", path);
	_exit(EXIT_FAILURE);
}

int vs_start_drainer(struct vs_drainer *drainer, const char *scratch, const struct vs_state *state,
		     uint64_t tail_until)
{
	uint64_t times[3] = { [2] = tail_until };
	int ends[2], error;

	if (!tail_until) {
		times[0] = vs_channel_written_until(VS_SETUP_CHANNEL);
		times[1] = MAX(vs_channel_written_until(VS_TRAFFIC_CHANNEL), state->deleted_ns);
	}
	*drainer = (struct vs_drainer){ 0 };
	name_folder(drainer, tail_until);
	error = make_folders(drainer, scratch);
	if (error)
		return error;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends))
		return vs_fail(-errno, "cannot start the drainer");
	drainer->socket = ends[0];
	drainer->pid = fork();
	if (!drainer->pid)
		become_drainer(drainer, ends[1], scratch, times);
	error = drainer->pid < 0 ? vs_fail(-errno, "cannot start the drainer") : 0;
	close(ends[1]);
	if (error)
		close(ends[0]);
	else
		setpgid(drainer->pid, drainer->pid);
	drainer->pid = MAX(drainer->pid, 0);
	return error;
}

/* A daemon that was stopped would keep it. */
void vs_dismiss_drainer(struct vs_drainer *drainer)
{
	shutdown(drainer->socket, SHUT_WR);
	kill(-drainer->pid, SIGCONT);
}

bool vs_drainer_has_ended(struct vs_drainer *drainer)
{
	siginfo_t info = { 0 };
	char byte;

	/* It stays a zombie, so that the number of its group stays its own. */
	waitid(P_PID, (id_t)drainer->pid, &info, WEXITED | WNOHANG | WNOWAIT);
	drainer->is_ready |= read(drainer->socket, &byte, 1) == 1;
	return info.si_pid;
}

int vs_write_error(const struct vs_drainer *drainer)
{
	static const int errors[] = { ENOSPC, EDQUOT, EFBIG, EIO };
	char path[PATH_MAX], log[16384] = "";

	vs_read_small_file(vs_path(path, drainer->home, VS_HOME_LOG), log, sizeof(log));
	for (size_t i = 0; i < VS_COUNT(errors); i++)
		if (strstr(log, strerror(errors[i])))
			return -errors[i];
	return 0;
}

int vs_end_drainer(struct vs_drainer *drainer)
{
	int status;

	kill(-drainer->pid, SIGKILL);
	status = vs_wait_for(drainer->pid);
	while (vs_wait_for(-drainer->pid) >= 0)
		;
	close(drainer->socket);
	vs_remove_tree(drainer->home);
	drainer->pid = 0;
	return status;
}

void vs_outwait_daemons(const char *scratch)
{
	uint64_t deadline = vs_now() + ORPHAN_NS;
	DIR *folder = opendir(scratch);

	for (const char *name; (name = vs_next_name(folder));) {
		int home = strncmp(name, VS_SCRATCH_HOME, strlen(VS_SCRATCH_HOME))
				   ? -1
				   : openat(dirfd(folder), name, O_RDONLY | O_CLOEXEC);

		if (home < 0)
			continue;
		while (flock(home, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK &&
		       vs_now() < deadline)
			vs_sleep(10 * VS_MS);
		close(home);
	}
	vs_close_folder(folder);
}
