#include "tests/softdev/conformance/waiting.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

static struct {
	pthread_t thread;
	int (*function)(void *);
	int result;
	_Atomic bool returned;
} call;
static pid_t peer;
static int peer_socket;

bool becomes_readable(int fd)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, patience_ms()) == 1;
}

static void *make_call(void *argument)
{
	int result = call.function(argument);

	call.result = result < 0 ? errno : result;
	call.returned = true;
	return NULL;
}

void start_call(int (*function)(void *), void *argument)
{
	call.function = function;
	MUST(pthread_create(&call.thread, NULL, make_call, argument));
	linger();
	note(call.returned ? "returned" : "blocked");
}

void finish_call(void)
{
	MUST(pthread_join(call.thread, NULL));
	note_result("then", call.result);
}

pid_t fork_peer(void)
{
	int ends[2];

	MUST(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends));
	peer = fork();
	MUST(peer < 0 ? -1 : 0);
	if (!peer)
		MUST(prctl(PR_SET_PDEATHSIG, SIGKILL));
	peer_socket = ends[!peer];
	close(ends[!!peer]);
	return peer;
}

void trade(void *data, size_t size)
{
	MUST(write(peer_socket, data, size) != (ssize_t)size);
	MUST(read(peer_socket, data, size) != (ssize_t)size);
}

void kill_peer(void)
{
	MUST(kill(peer, SIGKILL));
	waitpid(peer, NULL, 0);
}
