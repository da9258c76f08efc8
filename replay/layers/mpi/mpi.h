/*
 * The model of MPI: worlds, communicators, operations, and collectives as a whole.
 * Communicators, operations and collectives count their references; whoever keeps one beyond the
 * call that showed it gets it, and later puts it.
 */
#ifndef VS_REPLAY_LAYERS_MPI_MPI_H
#define VS_REPLAY_LAYERS_MPI_MPI_H

#include "replay/layers/list.h"
#include "tracepoints/mpi_calls.h"

#define VS_NO_MEMBER (-1)

struct vs_world {
	int size;
	struct vs_process *first, **ranks;
	struct vs_map forming; /* communicators that not all members have made yet */
};

/*
 * One communicator, for all its members. They are numbered as MPI ranks them; an
 * intercommunicator's second group follows its first.
 */
struct vs_comm {
	unsigned refs;
	uint64_t id;
	struct vs_world *world;
	int size, first_group, joined;
	int32_t *members;    /* their ranks in the world */
	uint32_t *entered;   /* each one's latest `coll_seq` */
	const char *builtin; /* its name, if it has one */
	struct vs_mark made;
	struct vs_map flows;
};

/*
 * The messages from one member to another, by `channel_seq`. After a gap at either end, the sends
 * that the model holds may not be those in flight, until all that were sent have been received.
 */
struct vs_flow {
	uint32_t sent, received;
	uint32_t unseen; /* the latest send that the model does not hold */
	bool out_of_step;
};

/* A process's handle of a communicator. `comm` is NULL where the members are not known. */
struct vs_handle {
	struct vs_comm *comm;
	int self;
	int peers_from, peer_count;
	struct vs_mark made;
};

enum vs_op_kind { VS_SEND, VS_RECEIVE, VS_PROBE, VS_COLLECTIVE };

struct vs_op {
	unsigned refs;
	enum vs_op_kind kind;
	uint32_t id;	   /* by which later events name it */
	bool is_restated;  /* then only its time tells when it was posted */
	bool outlasts_gap; /* for vs_mpi_note_gap() */
	struct vs_mark at;
	struct vs_comm *comm; /* NULL if the model cannot follow the operation */
	int self;
	const char *invalid; /* the name of an argument that MPI forbids, or NULL */
	int64_t invalid_value;
	bool done, cancelling, cancelled;
	int error;

	/* Messages. `peer` is a member, VS_ANY, VS_PROC_NULL or VS_NO_MEMBER. */
	int peer, tag;
	int64_t bytes; /* or VS_NO_SIZE */
	enum vs_send_mode mode;
	uint32_t turn;		  /* its rank's latest collective on the communicator by then */
	uint32_t channel_seq;	  /* a receive's once it is done; or 0 */
	bool took_unseen;	  /* a receive whose send may lie in a gap */
	bool any_source, any_tag; /* as posted: completion fills in `peer` and `tag` */
	struct vs_mark partner;	  /* the other end, once they are matched */
	int64_t partner_bytes;
	struct vs_op *prev, *next;
	struct vs_op **queue; /* that it waits in for its partner */

	struct vs_collective *collective;
};

/* One member's share of a collective. */
struct vs_part {
	struct vs_mark at;
	bool left, invalid;
	int root;
	enum vs_mpi_op op;
	int64_t send_bytes, recv_bytes;
	int64_t *send_sizes, *recv_sizes; /* one for each member, or NULL */
};

struct vs_collective {
	unsigned refs;
	struct vs_comm *comm;
	uint32_t seq;
	int arrived, left;
	int unseen; /* members that passed it in a gap of their trace */
	bool announced;
	struct vs_part parts[];
};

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
};

/* What the model tells those who watch it being built. Any of them may be NULL. */
struct vs_mpi_observer {
	void *data;
	void (*op_started)(void *data, struct vs_op *op);
	void (*op_done)(void *data, struct vs_op *op, const struct vs_mark *in);
	void (*matched)(void *data, const struct vs_op *send, const struct vs_op *receive);
	/* All members have entered it; or else the trace has ended. */
	void (*collective)(void *data, struct vs_collective *collective);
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
	struct vs_map links;	/* see protocol.h */
};

struct vs_mpi_job {
	VS_ARRAY(struct vs_world *) worlds;
	uint64_t comms_made;
	struct vs_map mailboxes;
	struct vs_map collectives; /* that some member has not left */
	uint64_t messages, collective_calls;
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

/* NULL where the member left no trace. */
struct vs_process *vs_member(const struct vs_comm *comm, int member);
/* VS_NO_MEMBER if it is none. */
int vs_member_of(const struct vs_comm *comm, const struct vs_process *process);
/* Whether `member` can send to `self`. */
bool vs_is_peer(const struct vs_comm *comm, int self, int member);
/* The member that `self` knows as `rank`, or VS_NO_MEMBER. */
int vs_source_of(const struct vs_comm *comm, int self, int rank);
/* NULL if nothing is known of it. */
const struct vs_flow *vs_find_flow(const struct vs_comm *comm, int from, int to);
/* Whether a ring has taken what would tell which message or collective meets this operation. */
bool vs_is_out_of_sight(const struct vs_op *op, int member);
bool vs_has_entered(const struct vs_collective *collective, int member);

struct vs_comm *vs_comm_get(struct vs_comm *comm);
void vs_comm_put(struct vs_comm *comm);
struct vs_op *vs_op_get(struct vs_op *op);
void vs_op_put(struct vs_op *op);
struct vs_collective *vs_collective_get(struct vs_collective *collective);
void vs_collective_put(struct vs_collective *collective);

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

void vs_join_world(const struct vs_ev_mpi_init *init, const struct vs_mark *at);
void vs_make_comm(const struct vs_ev_mpi_comm *made, const struct vs_mark *at);
void vs_handle_free(void *handle);
void vs_world_free(struct vs_world *world);

void vs_enter_collective(struct vs_op *op, const struct vs_ev_mpi_collective *entry);
void vs_leave_collective(struct vs_op *op);
void vs_finish_collectives(struct vs_job *job);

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
