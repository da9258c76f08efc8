/*
 * Events behind a descriptor that is readable while there are any. It blocks, or does not, and is
 * interrupted or cancelled just as the kernel's are. All but vs_await_queue() need the lock.
 */
#ifndef VS_SOFTDEV_QUEUE_H
#define VS_SOFTDEV_QUEUE_H

/* The first member of an event. */
struct vs_item {
	struct vs_item *prev, *next;
	void *subject;
};

struct vs_queue {
	int fd, other_end;
	struct vs_item *items;
};

/* Returns 0 or a negative errno. */
int vs_open_queue(struct vs_queue *queue);
/* Frees the items too. */
void vs_close_queue(struct vs_queue *queue);

void vs_enqueue(struct vs_queue *queue, struct vs_item *item);
/* Takes out the oldest item about `subject`, or about anything if that is NULL. */
struct vs_item *vs_dequeue(struct vs_queue *queue, const void *subject);
void vs_discard_items(struct vs_queue *queue, const void *subject);
/* Returns 0 when an item may be there, or -1 with errno set. */
int vs_await_queue(const struct vs_queue *queue);

#endif
