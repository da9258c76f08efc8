#include "record/job/witness.h"

#include "record/support.h"
#include "tracepoints/events.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

/* A scheduler signals the processes one by one. */
#define SIGNAL_WAIT_NS (50 * VS_MS)
#define ANSWER_SECONDS 5

static _Noreturn void become_witness(int socket)
{
	sigset_t signals;
	int signal;

	sigfillset(&signals);
	sigprocmask(SIG_SETMASK, &signals, NULL);
	/* A signal to all that are called verbscope does not reach the job. */
	prctl(PR_SET_NAME, "signal-witness");
	dup2(socket, STDIN_FILENO);
	vs_close_from(STDIN_FILENO + 1);
	while (read(STDIN_FILENO, &signal, sizeof(signal)) == sizeof(signal)) {
		sigemptyset(&signals);
		sigaddset(&signals, signal);
		signal = sigtimedwait(&signals, NULL,
				      &(struct timespec){ .tv_nsec = SIGNAL_WAIT_NS });
		send(STDIN_FILENO, &signal, sizeof(signal), MSG_NOSIGNAL);
	}
	_exit(0);
}

void vs_start_witness(struct vs_witness *witness)
{
	const struct timeval patience = { .tv_sec = ANSWER_SECONDS };
	int ends[2];

	*witness = (struct vs_witness){ .pid = -1, .socket = -1 };
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return;
	witness->pid = fork();
	if (!witness->pid)
		become_witness(ends[1]);
	close(ends[1]);
	witness->socket = ends[0];
	setsockopt(witness->socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
}

void vs_end_witness(struct vs_witness *witness)
{
	if (witness->socket >= 0)
		close(witness->socket);
	if (witness->pid > 0 && !kill(witness->pid, SIGKILL))
		vs_wait_for(witness->pid);
	*witness = (struct vs_witness){ .pid = -1, .socket = -1 };
}

bool vs_group_had(const struct vs_witness *witness, int signal)
{
	int had;

	return send(witness->socket, &signal, sizeof(signal), MSG_NOSIGNAL) == sizeof(signal) &&
	       read(witness->socket, &had, sizeof(had)) == sizeof(had) && had == signal;
}
