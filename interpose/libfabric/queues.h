/*
 * What CQs, counters and event queues have in common: they are polled, and the first two keep the
 * operations that will complete on them. All here is for use after vs_enter(), unless it says not.
 */
#ifndef VS_INTERPOSE_LIBFABRIC_QUEUES_H
#define VS_INTERPOSE_LIBFABRIC_QUEUES_H

#include "interpose/libfabric/objects.h"
#include "interpose/messaging/operations.h"

/* Oldest first. */
struct vs_fi_chain {
	struct vs_operation *first, *last;
	bool is_unsure; /* a completion may have been taken for the wrong one of them */
};

/* Its lock guards the chains. Only the agent takes it under vs_objects_lock, and never waits. */
struct vs_fi_queue {
	struct vs_fi_object object;
	struct vs_poll_queue polls;
	pthread_mutex_t lock;
	bool is_ordered; /* it has one chain; otherwise they are hashed by context and direction */
	struct vs_fi_chain *chains;
	size_t chain_count, count;
};

/* What an operation keeps of its post. */
#define VS_FI_CONTEXT(operation) ((operation)->data)
#define VS_FI_OWNER(operation) ((operation)->callback) /* its struct vs_fi_endpoint */
#define VS_FI_FLAGS(operation) ((operation)->room[0])

/* vs_fi_new_record() for a class whose records begin with a queue. */
void *vs_fi_new_queue(const struct vs_fi_class *class, struct fid *fid, bool is_library);
/* For such a class. */
void vs_fi_queue_closing(struct vs_fi_object *object, const void *caller);
void vs_fi_queue_captured(struct vs_fi_object *object);

/* Takes the lock. Gives back the operations of an endpoint that is gone; false if it had none. */
bool vs_fi_forget_endpoint(struct vs_fi_queue *queue, uint32_t endpoint);

/* These need the lock. */
bool vs_fi_enqueue(struct vs_fi_queue *queue, struct vs_operation *operation);
/* NULL if it has none yet. */
struct vs_fi_chain *vs_fi_chain_of(const struct vs_fi_queue *queue, const void *context,
				   bool is_receive);
void vs_fi_dequeue(struct vs_fi_queue *queue, struct vs_operation *operation);
/* Whether it matters which of the two a completion is taken for. */
bool vs_fi_differ(const struct vs_operation *one, const struct vs_operation *other);
/* Emits its post, if that has been held back. */
void vs_fi_ensure_posted(struct vs_operation *operation);

/* Around a call that sleeps for up to `timeout` ms. It enters and leaves by itself. */
void vs_fi_record_sleep(struct vs_fi_queue *queue, enum vs_fi_function function, int timeout,
			enum vs_wait_step step, const void *caller);

/* Makes a real call that sleeps, in a hook. */
#define VS_FI_SLEEP(queue, function, timeout, call) \
	({ \
		__typeof__(call) woken; \
\
		vs_fi_record_sleep(queue, function, timeout, VS_WAIT_BLOCKS, VS_CALLER); \
		woken = VS_FI_CALL(call); \
		vs_fi_record_sleep(queue, function, timeout, VS_WAIT_RETURNS, VS_CALLER); \
		woken; \
	})

/* Something came that is the end of no recorded operation. */
static inline void vs_fi_note_news(struct vs_fi_queue *queue)
{
	vs_end_polls(&queue->polls);
	if (!queue->object.is_library)
		vs_note_progress();
}

#endif
