#include "record/job/side_channels.h"

#include "base/kernel.h"
#include "record/support.h"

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

struct address {
	struct sockaddr_storage storage;
	socklen_t size;
};

/* As text, in which IPv4 reads the same through an IPv6 socket. */
static uint64_t add_address(uint64_t hash, const struct address *address)
{
	char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "", text[NI_MAXHOST + NI_MAXSERV + 2];

	getnameinfo((const struct sockaddr *)&address->storage, address->size, host, sizeof(host),
		    port, sizeof(port), NI_NUMERICHOST | NI_NUMERICSERV);
	host[strcspn(host, "%")] = '\0';
	snprintf(text, sizeof(text), "%s %s ",
		 host + (strncmp(host, MAPPED_IPV4, strlen(MAPPED_IPV4)) ? 0 : strlen(MAPPED_IPV4)),
		 port);
	return vs_hash_text(hash, text);
}

static json_int_t name_end(const struct address *here, const struct address *there)
{
	uint64_t hash = add_address(add_address(0, here), there);

	return (json_int_t)(hash >> 1) ?: 1;
}

/* Nothing but a socket is copied: closing a file can write it back. */
static int copy_socket(const struct vs_rank *rank, int fd)
{
	char path[64];
	struct stat file;

	snprintf(path, sizeof(path), "/proc/%d/fd/%d", rank->pid, fd);
	if (stat(path, &file) || !S_ISSOCK(file.st_mode))
		return -1;
	return (int)syscall(SYS_pidfd_getfd, rank->pidfd, fd, 0);
}

static bool read_connection(const struct vs_rank *rank, int fd, struct address *near,
			    struct address *far, struct timeval *limit)
{
	int copy = copy_socket(rank, fd), protocol = 0;
	socklen_t protocol_size = sizeof(protocol), limit_size = sizeof(*limit);
	bool known;

	if (copy < 0)
		return false;
	near->size = far->size = sizeof(near->storage);
	known = !getsockopt(copy, SOL_SOCKET, SO_PROTOCOL, &protocol, &protocol_size) &&
		protocol == IPPROTO_TCP &&
		!getsockopt(copy, SOL_SOCKET, SO_RCVTIMEO, limit, &limit_size) &&
		!getsockname(copy, (struct sockaddr *)&near->storage, &near->size) &&
		!getpeername(copy, (struct sockaddr *)&far->storage, &far->size);
	close(copy);
	return known;
}

json_int_t vs_far_end(const struct vs_rank *rank, int fd)
{
	struct address near, far;
	struct timeval limit;

	if (!read_connection(rank, fd, &near, &far, &limit) || limit.tv_sec || limit.tv_usec)
		return 0;
	return name_end(&far, &near);
}

void vs_list_near_ends(const struct vs_rank *rank, json_t *ends)
{
	struct address near, far;
	struct timeval limit;
	char path[32];
	DIR *folder;

	snprintf(path, sizeof(path), "/proc/%d/fd", rank->pid);
	folder = opendir(path);
	for (const char *name; json_array_size(ends) < MAX_ENDS && (name = vs_next_name(folder));)
		if (read_connection(rank, (int)strtol(name, NULL, 10), &near, &far, &limit))
			json_array_append_new(ends, json_integer(name_end(&near, &far)));
	vs_close_folder(folder);
}
