/*
 * The operations that a messaging library has been given, from before their post to their end. No
 * lock is taken for the usual one. All here is for use between vs_enter() and vs_leave().
 */
#ifndef VS_INTERPOSE_MESSAGING_OPERATIONS_H
#define VS_INTERPOSE_MESSAGING_OPERATIONS_H

#include "interpose/checkpoints.h"
#include "interpose/messaging/queues.h"
#include "interpose/sites.h"

/* Never freed, only used again. So a pointer and a `generation` together name one use. */
struct vs_operation {
	_Atomic uint32_t generation; /* rises when it is given back */
	_Atomic bool is_posted;
	uint32_t number; /* its `op` in the trace */
	struct vs_poll_queue *queue;
	struct vs_ev_ucp_post post;
	struct vs_origin origin;
	struct vs_operation *next;

	/* The library's hooks may keep anything in these, and in `next` while it is theirs. */
	struct vs_operation *previous;
	void *callback, *data;
	_Atomic uint32_t dropped;
	uint64_t room[2];
};

struct vs_spare_operations {
	struct vs_operation *first;
	unsigned count;
};

#define VS_MOST_SPARE 256

extern VS_THREAD_LOCAL struct vs_spare_operations vs_spare_operations;

void vs_fetch_spare_operations(void);
void vs_return_spare_operations(void);

/* NULL without memory. */
static inline struct vs_operation *vs_take_operation(void)
{
	struct vs_operation *operation;

	if (VS_UNLIKELY(!vs_spare_operations.first))
		vs_fetch_spare_operations();
	operation = vs_spare_operations.first;
	if (VS_UNLIKELY(!operation))
		return NULL;
	vs_spare_operations.first = operation->next;
	vs_spare_operations.count--;
	return operation;
}

/* Ends this use of it. Alone it needs no vs_enter(), and the operation is then never used again. */
static inline void vs_retire_operation(struct vs_operation *operation)
{
	VS_POKE(operation->is_posted, false);
	VS_POKE(operation->generation, VS_PEEK(operation->generation) + 1);
	atomic_thread_fence(memory_order_release);
}

/* By any thread. */
static inline void vs_put_operation(struct vs_operation *operation)
{
	vs_retire_operation(operation);
	if (VS_UNLIKELY(!vs_spare_operations.first))
		vs_fetch_spare_operations();
	operation->next = vs_spare_operations.first;
	vs_spare_operations.first = operation;
	if (VS_UNLIKELY(++vs_spare_operations.count > VS_MOST_SPARE))
		vs_return_spare_operations();
}

struct vs_operation *vs_operation_numbered(uint32_t number);

/* VS_EMIT_FAST() for an event of either library. Returns its `seq`. */
#define VS_EMIT_MESSAGING(library, name, event) \
	({ \
		uint32_t tid = vs_self.tid, call = (vs_announce(), vs_self.call), seq; \
		enum vs_event_id id = vs_event_of(library, VS_EV_##name); \
\
		if (VS_UNLIKELY(!VS_WRITE(name, id, event, &seq, false))) { \
			struct vs_ev_##name copy = *(event); \
\
			seq = vs_emit_as(tid, call, id, &copy.head); \
		} \
		seq; \
	})

/* Within an MPI call a post needs none: that call has the user's line. */
static inline uint32_t vs_post_site(const void *caller, const void *frame)
{
	return vs_self.call || vs_self.announce ? 0 : vs_site_at(caller, frame);
}

/* A post that no completion will answer. `queue` is the one that would have had it. */
static inline uint32_t vs_emit_post(struct vs_poll_queue *queue, const struct vs_ev_ucp_post *post)
{
	vs_end_polls(queue);
	return VS_EMIT_MESSAGING(queue->library, ucp_post, post);
}

/* Emits its `post`, which the caller has filled in but for `op`. It is open from then on. */
static inline void vs_record_post(struct vs_operation *operation, struct vs_poll_queue *queue)
{
	operation->queue = queue;
	operation->post.op = operation->number;
	operation->post.head.tid = vs_self.tid;
	operation->origin = vs_origin_of(vs_emit_post(queue, &operation->post));
	atomic_store_explicit(&operation->is_posted, true, memory_order_release);
}

/* Emits `done`, whose `op` it fills in, and gives the operation back unless it goes on. */
static inline void vs_record_done(struct vs_operation *operation, struct vs_ev_ucp_done done)
{
	struct vs_poll_queue *queue = operation->queue;

	done.op = operation->number;
	/* First, so that no checkpoint restates it after its end. */
	VS_POKE(operation->is_posted, done.outcome == VS_OP_GOES_ON);
	VS_EMIT_MESSAGING(queue->library, ucp_done, &done);
	vs_end_polls(queue);
	if (!queue->is_library && done.outcome <= VS_OP_GOES_ON)
		vs_note_progress();
	if (done.outcome != VS_OP_GOES_ON)
		vs_put_operation(operation);
}

/* Emits the `error` of an operation, ahead of its `done`. */
void vs_record_failure(const struct vs_operation *operation, enum vs_op_failure failure, int code,
		       const char *text, const void *caller);

/* Gives back the open operations of an endpoint that is gone, and will complete none. */
void vs_forget_operations(uint32_t endpoint);

/* vs_leave() after traffic. */
static inline void vs_leave_messaging(void)
{
	if (vs_checkpoint_is_due())
		vs_checkpoint();
	vs_leave();
}

void vs_restate_operations(void);
/* The same, unless this thread has written too little since it last did. */
void vs_messaging_checkpoint(void);

#endif
