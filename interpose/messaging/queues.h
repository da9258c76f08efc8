/*
 * What a program polls in a messaging library, and its runs of empty polls. An MPI library's queues
 * are not counted: the MPI call says what its thread waits for.
 */
#ifndef VS_INTERPOSE_MESSAGING_QUEUES_H
#define VS_INTERPOSE_MESSAGING_QUEUES_H

#include "interpose/polling.h"
#include "tracepoints/messaging.h"

/* It lies in a record that is never freed, and starts out zeroed. */
struct vs_poll_queue {
	_Atomic uint32_t id; /* 0 while it is closed */
	enum vs_messaging library;
	bool is_library;
	struct vs_poll_run run;

	/* Of the run. */
	_Atomic uint32_t poller, site;
	const void *_Atomic caller;
	_Atomic uint8_t function, probes;
	_Atomic uint64_t tag, mask;

	bool is_listed;
	struct vs_poll_queue *next;
};

/* Whether an object that `caller` is making now is an MPI library's. After vs_enter(). */
bool vs_is_made_for_mpi(const void *caller);

void vs_open_queue(struct vs_poll_queue *queue, enum vs_messaging library, uint32_t id,
		   bool is_library);

static inline void vs_close_queue(struct vs_poll_queue *queue)
{
	queue->id = 0;
}

/* Something was posted for it, or came of polling it. The model ends a run at the same events. */
static inline void vs_end_polls(struct vs_poll_queue *queue)
{
	VS_POKE(queue->run.polls, 0);
}

/* The rest enter and leave by themselves. `function` is from the library's table. */
void vs_extend_polls(struct vs_poll_queue *queue, unsigned function, const void *caller);

static inline void vs_count_empty_poll(struct vs_poll_queue *queue, unsigned function,
				       const void *caller)
{
	if (!queue->is_library && !vs_poll_run_repeats(&queue->run))
		vs_extend_polls(queue, function, caller);
}

/* A probe for such a message found none. It counts as an empty poll too. */
void vs_count_empty_probe(struct vs_poll_queue *queue, unsigned function, uint64_t tag,
			  uint64_t mask, const void *caller);

/* Before and after a call that sleeps until the queue has something, or once it is armed. */
void vs_record_wait(struct vs_poll_queue *queue, unsigned function, enum vs_wait_step step,
		    const void *caller);

/* For the agent: reports the runs that go on, and restates the open operations. */
void vs_messaging_capture(void);

#endif
