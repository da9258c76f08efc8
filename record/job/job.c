#include "record/job/job.h"

#include "record/job/command.h"
#include "record/job/environment.h"
#include "record/support.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

static _Noreturn void become_job(int socket, const struct vs_record_options *options,
				 const struct vs_output *output, const char *scratch,
				 const struct vs_signal_state *signals)
{
	char **command = options->command;
	bool traced;
	int error;

	if (read(socket, &traced, sizeof(traced)) != sizeof(traced))
		_exit(VS_RECORD_FAILED);
	if (traced) {
		vs_set_job_environment(output, scratch, options);
		command = vs_forward_variables(command, vs_job_variables);
	}
	sigaction(SIGCHLD, &signals->on_child, NULL);
	sigprocmask(SIG_SETMASK, &signals->blocked, NULL);
	execvp(command[0], command);
	error = -errno;
	send(socket, &error, sizeof(error), MSG_NOSIGNAL);
	_exit(VS_RECORD_CANNOT_RUN);
}

int vs_fork_job(struct vs_child *job, const struct vs_record_options *options,
		const struct vs_output *output, const char *scratch,
		const struct vs_signal_state *signals)
{
	char **command = options->command;
	int ends[2], error = 0;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return vs_fail(-errno, "cannot start %s", command[0]);
	*job = (struct vs_child){ .pid = fork(), .status = -1, .socket = ends[0] };
	if (!job->pid) {
		close(ends[0]);
		become_job(ends[1], options, output, scratch, signals);
	}
	if (job->pid < 0) {
		error = vs_fail(-errno, "cannot start %s", command[0]);
		close(ends[0]);
	}
	close(ends[1]);
	return error;
}

int vs_release_job(struct vs_child *job, bool traced)
{
	int error = 0;

	/* A successful exec closes the other end. */
	send(job->socket, &traced, sizeof(traced), MSG_NOSIGNAL);
	if (read(job->socket, &error, sizeof(error)) == sizeof(error)) {
		vs_cancel_job(job);
		return error;
	}
	close(job->socket);
	return 0;
}

void vs_cancel_job(struct vs_child *job)
{
	close(job->socket);
	job->status = vs_wait_for(job->pid);
}
