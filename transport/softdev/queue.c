#include "transport/softdev/queue.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <utlist.h>

int vs_open_queue(struct vs_queue *queue)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return -errno;
	*queue = (struct vs_queue){ .fd = ends[0], .other_end = ends[1] };
	return 0;
}

/* System calls are made directly in this file: a thread must not be cancelled under the lock. */
void vs_close_queue(struct vs_queue *queue)
{
	vs_discard_items(queue, NULL);
	syscall(SYS_close, queue->fd);
	syscall(SYS_close, queue->other_end);
}

void vs_enqueue(struct vs_queue *queue, struct vs_item *item)
{
	if (!queue->items)
		syscall(SYS_sendto, queue->other_end, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL, NULL, 0);
	DL_APPEND(queue->items, item);
}

struct vs_item *vs_dequeue(struct vs_queue *queue, const void *subject)
{
	struct vs_item *item = queue->items;
	char byte;

	while (item && subject && item->subject != subject)
		item = item->next;
	if (!item)
		return NULL;
	DL_DELETE(queue->items, item);
	if (!queue->items)
		syscall(SYS_recvfrom, queue->fd, &byte, 1, MSG_DONTWAIT, NULL, NULL);
	return item;
}

void vs_discard_items(struct vs_queue *queue, const void *subject)
{
	for (struct vs_item *item; (item = vs_dequeue(queue, subject));)
		free(item);
}

int vs_await_queue(const struct vs_queue *queue)
{
	char byte;
	ssize_t got = recv(queue->fd, &byte, 1, MSG_PEEK);

	/*
	 * Closing a kernel's channel does not wake a thread that waits on it;
	 * rping counts on that.
	 */
	if (!got)
		return pause();
	return got > 0 ? 0 : -1;
}
