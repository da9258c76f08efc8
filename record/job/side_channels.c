#include "record/job/side_channels.h"

#include "base/clock.h"
#include "base/kernel.h"
#include "base/procfs.h"
#include "record/support.h"

#include <linux/futex.h>
#include <netdb.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* They go into every heartbeat. */
#define MAX_ENDS 1024
#define MAPPED_IPV4 "::ffff:"
#define ANSWER_NS (100 * VS_MS)

/* As text, in which IPv4 reads the same through an IPv6 socket. */
static uint64_t add_address(uint64_t hash, const struct sockaddr_in6 *address)
{
	char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "", text[NI_MAXHOST + NI_MAXSERV + 2];

	getnameinfo((const struct sockaddr *)address, sizeof(*address), host, sizeof(host), port,
		    sizeof(port), NI_NUMERICHOST | NI_NUMERICSERV);
	host[strcspn(host, "%")] = '\0';
	snprintf(text, sizeof(text), "%s %s ",
		 host + (strncmp(host, MAPPED_IPV4, strlen(MAPPED_IPV4)) ? 0 : strlen(MAPPED_IPV4)),
		 port);
	return vs_hash_text(hash, text);
}

static json_int_t name_end(const struct sockaddr_in6 *here, const struct sockaddr_in6 *there)
{
	uint64_t hash = add_address(add_address(0, here), there);

	return (json_int_t)(hash >> 1) ?: 1;
}

/* A rank that is slow to answer is asked no more until it has. */
static struct vs_tcp_connection ask_rank(const struct vs_rank *rank, int fd)
{
	struct vs_socket_question *question = &rank->page->socket;
	const struct vs_tcp_connection unknown = { 0 };
	uint64_t deadline = vs_now() + ANSWER_NS;
	uint32_t answered = question->answered;
	struct vs_proc_stat stat;

	if (rank->page->tracing != VS_TRACING_ON || question->asked != answered ||
	    vs_read_proc_stat(rank->pid, &stat) || strchr("Tt", stat.state))
		return unknown;
	question->fd = fd;
	question->asked = answered + 1;
	/* Again and again, as the first may come just before the rank's thread falls asleep. */
	while (question->answered == answered && vs_now() < deadline) {
		syscall(SYS_futex, &rank->page->request, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
		syscall(SYS_futex, &question->answered, FUTEX_WAIT, answered,
			&(struct timespec){ .tv_nsec = VS_MS }, NULL, 0);
	}
	return question->answered == answered ? unknown : question->answer;
}

static struct vs_tcp_connection read_connection(const struct vs_rank *rank, int fd)
{
	struct vs_tcp_connection connection = { 0 };
	char path[64];
	struct stat file;
	int copy;

	/* Nothing but a socket is copied: closing a file can write it back. */
	snprintf(path, sizeof(path), "/proc/%d/fd/%d", rank->pid, fd);
	if (stat(path, &file) || !S_ISSOCK(file.st_mode))
		return connection;
	copy = (int)syscall(SYS_pidfd_getfd, rank->pidfd, fd, 0);
	if (copy < 0)
		return ask_rank(rank, fd);
	connection = vs_read_tcp_connection(copy);
	close(copy);
	return connection;
}

json_int_t vs_far_end(const struct vs_rank *rank, int fd)
{
	struct vs_tcp_connection connection = read_connection(rank, fd);

	if (!connection.is_known || connection.has_limit)
		return 0;
	return name_end(&connection.far, &connection.near);
}

void vs_list_near_ends(const struct vs_rank *rank, json_t *ends)
{
	char path[32];
	DIR *folder;

	snprintf(path, sizeof(path), "/proc/%d/fd", rank->pid);
	folder = opendir(path);
	for (const char *name; json_array_size(ends) < MAX_ENDS && (name = vs_next_name(folder));) {
		struct vs_tcp_connection connection =
			read_connection(rank, (int)strtol(name, NULL, 10));

		if (connection.is_known)
			json_array_append_new(
				ends, json_integer(name_end(&connection.near, &connection.far)));
	}
	vs_close_folder(folder);
}
