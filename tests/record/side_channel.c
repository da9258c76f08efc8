/*
 * side-channel SCENE: forks two verbs processes. One waits for a completion that never comes, and
 * has a thread that awaits async events. The other reads from a TCP connection to it.
 *
 * stranger: the connection leads to the parent, which is no rank.
 * exits:    the reader leaves at once.
 * limit:    the read has a time limit.
 * parent:   the parent uses verbs too.
 */
#include <arpa/inet.h>
#include <err.h>
#include <infiniband/verbs.h>
#include <pthread.h>
#include <stdbool.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static struct ibv_context *open_device(void)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);
	struct ibv_context *context = devices && *devices ? ibv_open_device(*devices) : NULL;

	if (!context)
		errx(1, "no device");
	return context;
}

static void connect_ends(int ends[2])
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	int listener = socket(AF_INET, SOCK_STREAM, 0);
	socklen_t size = sizeof(address);

	ends[0] = socket(AF_INET, SOCK_STREAM, 0);
	if (listener < 0 || ends[0] < 0 || bind(listener, (struct sockaddr *)&address, size) ||
	    listen(listener, 1) || getsockname(listener, (struct sockaddr *)&address, &size) ||
	    connect(ends[0], (struct sockaddr *)&address, size))
		err(1, "connect");
	ends[1] = accept(listener, NULL, NULL);
	close(listener);
}

static void *await_trouble(void *context)
{
	struct ibv_async_event event;

	ibv_get_async_event(context, &event);
	return NULL;
}

static void await_completion(void)
{
	struct ibv_context *context = open_device();
	struct ibv_comp_channel *channel = ibv_create_comp_channel(context);
	struct ibv_cq *cq = ibv_create_cq(context, 1, NULL, channel, 0);
	pthread_t thread;
	void *data;

	pthread_create(&thread, NULL, await_trouble, context);
	ibv_req_notify_cq(cq, 0);
	ibv_get_cq_event(channel, &cq, &data);
}

static void read_from(int end, bool with_limit)
{
	char byte;

	if (with_limit)
		setsockopt(end, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ .tv_sec = 1000 },
			   sizeof(struct timeval));
	if (read(end, &byte, 1) < 0)
		err(1, "read");
}

int main(int argc, char **argv)
{
	bool from_stranger = !strcmp(argv[1], "stranger");
	int ends[2];

	connect_ends(ends);
	if (!fork()) {
		close(ends[0]);
		open_device();
		if (strcmp(argv[1], "exits") != 0)
			read_from(ends[1], !strcmp(argv[1], "limit"));
		return 0;
	}
	close(ends[1]);
	if (!fork()) {
		if (from_stranger)
			close(ends[0]);
		await_completion();
		return 0;
	}
	if (!strcmp(argv[1], "parent"))
		open_device();
	while (wait(NULL) > 0)
		;
	return 0;
}
