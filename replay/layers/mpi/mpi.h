/*
 * The model of MPI: worlds, communicators, operations, and collectives as a whole.
 * Communicators, operations and collectives count their references; whoever keeps one beyond the
 * call that showed it gets it, and later puts it.
 */
#ifndef VS_REPLAY_LAYERS_MPI_MPI_H
#define VS_REPLAY_LAYERS_MPI_MPI_H

#include "replay/layers/list.h"
#include "replay/layers/mpi/collectives.h"
#include "replay/layers/mpi/windows.h"

struct vs_call {
	struct vs_mark at;
	VS_ARRAY(struct vs_op *) ops; /* that it starts or waits for */
	bool hidden;		      /* it also waits for something that the model does not know */
	uint8_t list;		      /* or 0; see wait_lists.h */
};

struct vs_mpi_thread {
	struct vs_call call;   /* in progress */
	struct vs_call polled; /* all that the present run of empty polls looks for */
	struct vs_polling polling;
	struct vs_waited_lists *lists; /* or NULL */
	struct vs_window_calls windows;
	struct vs_ev_mpi_io io;		/* until the request of that call is known */
	struct vs_arguments *arguments; /* of its latest call that failed or crashed; or NULL */
};

/* What the model tells those who watch it being built. Any of them may be NULL. */
struct vs_mpi_observer {
	void *data;
	void (*op_started)(void *data, struct vs_op *op);
	void (*op_done)(void *data, struct vs_op *op, const struct vs_mark *in);
	void (*matched)(void *data, const struct vs_op *send, const struct vs_op *receive);
	/* All members have entered it; or else the trace has ended. */
	void (*collective)(void *data, struct vs_collective *collective);
	void (*access_started)(void *data, struct vs_rma *access);
	/* Its buffers at the origin may be used again; or nothing more will be heard of it. */
	void (*access_released)(void *data, struct vs_rma *access);
	/* It is complete at its target; or it was refused, or the trace has ended. */
	void (*access_ended)(void *data, struct vs_rma *access);
	/* A read or write of a file begins. `memory` is borrowed; `request` may be NULL. */
	void (*io_started)(void *data, const struct vs_mark *at, const struct vs_data *memory,
			   bool is_read, struct vs_op *request);
	/* It has entered a collective while another thread is in one of the same `comm`. */
	void (*threads_met)(void *data, const struct vs_thread *thread, uint32_t other_tid);
	/* `error` is an enum vs_mpi_error. */
	void (*call_returned)(void *data, const struct vs_thread *thread, int error);
};

struct vs_mpi_process {
	struct vs_world *world;
	int rank, tag_ub;
	char *library;
	struct vs_mark initialized, callback;
	bool has_op_ids; /* else an operation's id is its `seq` */
	struct vs_map handles;
	struct vs_map ordinals; /* how often it made each group's communicator without a parent */
	struct vs_map ops;	/* started and not done, by `id` */
	struct vs_map types;	/* see types.h */
	struct vs_map inactive; /* see inactive.h */
	struct vs_map buffered; /* see flushes.h */
	struct vs_map links;	/* see protocol.h */
	struct vs_mailbox *mailboxes; /* those of the job's that are its own */
};

struct vs_mpi_job {
	VS_ARRAY(struct vs_world *) worlds;
	uint64_t comms_made;
	struct vs_map mailboxes;
	struct vs_map collectives; /* that some member has not left */
	struct vs_map partitioned; /* see partitions.h */
	uint64_t messages, collective_calls, window_calls, file_calls;
	uint64_t unmodelled[VS_IS_NONE + 1]; /* calls, by variety */
	uint64_t unfollowed;		     /* operations on unknown communicators */
	VS_ARRAY(struct vs_mpi_observer) observers;
	struct vs_op *joined; /* the latest that an event belonged to */
	uint32_t probe; /* the `seq` of the matched probe whose message the latest receive took */
};

static inline struct vs_mpi_job *vs_mpi_job(const struct vs_job *job)
{
	return job->layers[VS_LAYER_mpi];
}

static inline struct vs_mpi_process *vs_mpi(const struct vs_process *process)
{
	return process->layers[VS_LAYER_mpi];
}

static inline struct vs_mpi_thread *vs_mpi_thread(const struct vs_thread *thread)
{
	return thread->layers[VS_LAYER_mpi];
}

/* NULL if the process has none of that id, or its members are not known. */
static inline struct vs_comm *vs_comm_numbered(const struct vs_process *process, uint32_t id)
{
	const struct vs_handle *handle = vs_map_get(&vs_mpi(process)->handles, VS_KEY(id));

	return handle ? handle->comm : NULL;
}

/* The operation that the latest event belonged to, or NULL. */
static inline struct vs_op *vs_joined_op(const struct vs_job *job)
{
	return job->joined.item == vs_mpi_job(job)->joined ? vs_mpi_job(job)->joined : NULL;
}

/* These two are NULL for another layer's. In MPI_Init and MPI_Finalize no operation is needed. */
const struct vs_call *vs_call_of(const struct vs_wait *wait);
struct vs_op *vs_op_needed(const struct vs_need *need);

/* Its `data` must last until the job is finished. */
void vs_observe_mpi(struct vs_job *job, struct vs_mpi_observer observer);

/* NULL if nothing is known of it. */
const struct vs_flow *vs_find_flow(const struct vs_comm *comm, int from, int to);
/* Whether a ring has taken what would tell which message or collective meets this operation. */
bool vs_is_out_of_sight(const struct vs_op *op, int member);

/* The same of any other member. `likeliest` is tried first. */
bool vs_is_any_out_of_sight(const struct vs_op *op, const struct vs_process *likeliest);

/* Calls `visit` with every send and receive that has no partner. For after vs_job_finish(). */
void vs_each_unmatched(const struct vs_job *job, void (*visit)(void *data, struct vs_op *op),
		       void *data);
/* Whether a message that this probe or receive asks for has been sent and is not taken. */
bool vs_message_awaits(const struct vs_op *receive);

/* The `op_id` of an event that starts an operation; else 0. */
uint32_t vs_op_id(const struct vs_event *event);

/* For the rest of the layer. */
#define VS_NOTIFY(job, what, ...) \
	VS_EACH(observer, vs_mpi_job(job)->observers) \
	observer->what ? observer->what(observer->data, __VA_ARGS__) : (void)0

/* These two return whether all that was sent has now been received, after a gap. */
bool vs_count_send(struct vs_op *send);
bool vs_count_receive(struct vs_op *receive);
void vs_forget_send(const struct vs_op *send);

void vs_post_message(struct vs_op *op);
void vs_received(struct vs_op *receive, int source, int tag);
/* For a wildcard whose message is not known. It stays one until vs_finish_matching(). */
void vs_received_something(struct vs_op *receive);
/* A receive has finished whose post is not in the trace. */
void vs_received_unseen(struct vs_process *process, const struct vs_ev_mpi_done *done);
void vs_withdraw_message(struct vs_op *op);
/* Gives up on the messages to this process, and on its receives that do not outlast the gap. */
void vs_empty_mailboxes(struct vs_process *process);
void vs_finish_matching(struct vs_job *job);
void vs_mailbox_free(void *mailbox);

#endif
