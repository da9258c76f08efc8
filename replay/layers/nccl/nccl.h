/*
 * The model of NCCL. A communicator has a member for each GPU, and a process may hold several. Both
 * are kept after they have ended, so pointers to them stay good for as long as the job.
 *
 * A call returns once its operation is enqueued, and nothing says when the GPU has finished it. So
 * an operation counts as open only while a step of it is under way, or while a member that it
 * cannot do without has not called it.
 */
#ifndef VS_REPLAY_LAYERS_NCCL_NCCL_H
#define VS_REPLAY_LAYERS_NCCL_NCCL_H

#include "replay/layers/list.h"

struct vs_qp;

/* One member's call of a collective, or its send or receive. */
struct vs_nccl_op {
	struct vs_mark at; /* `process` is NULL if only its function is known */
	struct vs_nccl_member *member;
	uint32_t id, number, batch;
	uint8_t function, datatype, reduction;
	bool is_accepted; /* its call has returned without an error */
	int peer;	  /* or root; a rank of the communicator, or -1 */
	uint64_t count;
};

/* A member's collectives, or its sends to or receives from one peer. */
struct vs_nccl_sequence {
	uint32_t called;    /* the number of the latest */
	int64_t seen;	    /* when the trace last told of that */
	struct vs_map ops;  /* by number, until they have been compared with their counterparts */
	uint32_t first;	    /* whose own event is in the trace, or 0 */
	uint32_t recovered; /* the latest before that one which has been restated */
};

/* One channel's share of an operation, while it is under way. */
struct vs_nccl_step {
	struct vs_mark at; /* under PXN, of another process than the member's */
	struct vs_nccl_op op;
	uint32_t id;
	uint8_t type, channel;
	int peer;
};

struct vs_nccl_member {
	struct vs_nccl_comm *comm; /* NULL until its rank is known */
	int rank;
	struct vs_mark made, ended;
	struct vs_mark closing; /* the program has said that it is done with it */
	uint8_t made_by, ended_by, closed_by;
	uint8_t profiler; /* the version of the interface that reports on it, or 0 */
	bool is_ready;	  /* all members have come */
	/* NCCL has discarded a group of its calls, so its later numbers may be too high. */
	bool has_lost_count;
	struct vs_nccl_member *parent; /* whose `split`th split it is; or NULL */
	uint32_t split, splits;
	const struct vs_thread *thread; /* that last used it */
	const struct vs_thread *proxy;	/* NCCL's, which moves its data over the network; or NULL */
	struct vs_nccl_sequence collectives;
	struct vs_map flows; /* sequences, by VS_KEY(function, peer) */
	struct vs_map steps; /* borrowed */
};

/* How many of something one collective has. */
struct vs_nccl_tally {
	uint32_t number;
	size_t count;
};

struct vs_nccl_comm {
	size_t number; /* from 1, in the order of their making */
	int size;
	char *name;	       /* the program's, or NULL */
	struct vs_map members; /* by rank; borrowed */
	/* Numbers do not tell which calls belong together, as in a CUDA graph. */
	bool is_unsure;
	/* Tallies by number: the accepted calls of those that are open or disputed, and steps. */
	struct vs_map collectives, steps_by_number;
	struct vs_map laggards;	      /* what waits.c has found out */
	VS_ARRAY(uint32_t) disputed;  /* those that all have called, and not alike */
	struct vs_nccl_op unequal[2]; /* the first send and its receive that differ in size */
};

struct vs_nccl_error {
	struct vs_mark at;
	uint8_t function, result;
};

struct vs_nccl_process {
	struct vs_map members, steps; /* by the trace's numbers */
	struct vs_nccl_op *recent;    /* the latest operations, for their steps to refer to */
	struct vs_nccl_error error;   /* the first since a call last succeeded */
	bool is_numbered;	      /* a communicator has given it its rank */
	bool has_unknown_comm;	      /* it used one whose making no hook saw */
	char *unknown_version;	      /* of a library that was left alone, or NULL */
	bool is_skipped;
	uint64_t steps_seen;
};

struct vs_nccl_thread {
	struct vs_mark call; /* that it is in */
	uint8_t function;
	VS_ARRAY(struct vs_nccl_op) ops; /* of that call, or of its open group */
};

struct vs_nccl_job {
	VS_ARRAY(struct vs_nccl_comm *) comms;
	struct vs_map by_key, uses_of_key;
	struct vs_nccl_step joined; /* that the latest event began or ended, if it has an `id` */
};

static inline struct vs_nccl_job *vs_nccl_job(const struct vs_job *job)
{
	return job->layers[VS_LAYER_nccl];
}

static inline struct vs_nccl_process *vs_nccl(const struct vs_process *process)
{
	return process->layers[VS_LAYER_nccl];
}

static inline struct vs_nccl_thread *vs_nccl_thread(const struct vs_thread *thread)
{
	return thread->layers[VS_LAYER_nccl];
}

#define VS_EACH_MEMBER(member, owner) VS_EACH_VALUE(struct vs_nccl_member, member, (owner)->members)

/* ---- Communicators ---- */

/* By the trace's number; or NULL. */
struct vs_nccl_member *vs_nccl_member(const struct vs_process *process, uint32_t id);
/* NULL if it is not in the trace. */
struct vs_nccl_member *vs_nccl_peer(const struct vs_nccl_member *member, int rank);
/* Whether its proxy thread was the last to send on this QP, and to another of its members. */
bool vs_nccl_uses_qp(const struct vs_nccl_member *member, const struct vs_qp *qp);

/* ---- Operations ---- */

enum vs_nccl_dispute {
	VS_NCCL_AGREED,
	VS_NCCL_OVER_OPERATION,
	VS_NCCL_OVER_ROOT,
	VS_NCCL_OVER_SIZE,
	VS_NCCL_OVER_REDUCTION, /* or over the type that is reduced */
};

#define VS_NCCL_NO_OPINION UINT64_MAX

static inline bool vs_nccl_is_message(const struct vs_nccl_op *op)
{
	return op->function == VS_NCCL_SEND || op->function == VS_NCCL_RECV;
}

/* Its count in bytes, or VS_NCCL_NO_OPINION. */
uint64_t vs_nccl_bytes(const struct vs_nccl_op *op);
/* The member's call of that collective, or NULL. */
const struct vs_nccl_op *vs_nccl_part(const struct vs_nccl_member *member, uint32_t number);
/* What all members must say alike. `op` may be NULL. */
uint64_t vs_nccl_opinion(const struct vs_nccl_op *op, enum vs_nccl_dispute over);
/* Among those that have called it. The same calls in another order within a group are none. */
enum vs_nccl_dispute vs_nccl_dispute_in(const struct vs_nccl_comm *comm, uint32_t number);

/* ---- What is open ---- */

/* One reason why a member's work is not done. */
struct vs_nccl_lack {
	enum {
		VS_NCCL_LACKS_MEMBERS, /* of a communicator that is being made */
		VS_NCCL_LACKS_CALLS,   /* that would go with `op` */
		VS_NCCL_LACKS_DATA,    /* `step` is under way, and no call is known to be missing */
	} what;
	const struct vs_nccl_member *member;
	const struct vs_nccl_op *op; /* NULL for the first kind */
	const struct vs_nccl_step *step;
	bool needs_only_peer; /* the root, or a message's other end; else all members */
};

struct vs_nccl_lacks {
	VS_ARRAY(struct vs_nccl_lack) all;
};

/* Adds to `lacks`. They are good until the next event. */
void vs_nccl_find_lacks(struct vs_nccl_lacks *lacks, const struct vs_nccl_member *member);
/* Those behind a wait of this layer. It has one need for each, in this order. */
void vs_nccl_lacks_of(struct vs_nccl_lacks *lacks, const struct vs_wait *wait);
/* The call that has it, and its name. */
const struct vs_mark *vs_nccl_call_of(const struct vs_nccl_lack *lack);
const char *vs_nccl_function_of(const struct vs_nccl_lack *lack);

/* ---- In words ---- */

/* "communicator 2", with the program's name for it. */
const char *vs_nccl_comm_name(struct vs_pool *pool, const struct vs_nccl_member *member);
/* "communicator 2, member 0 of 4". */
const char *vs_nccl_member_text(struct vs_pool *pool, const struct vs_nccl_member *member);
/* "#3 on communicator 1: ", and its arguments. */
const char *vs_nccl_op_text(struct vs_pool *pool, const struct vs_nccl_op *op);
/* "ncclAllReduce #3", "ncclSend #1 to rank 2". */
const char *vs_nccl_op_name(struct vs_pool *pool, const struct vs_nccl_op *op);
/* "1024 x ncclFloat32, ncclSum, root 0". */
const char *vs_nccl_arguments(struct vs_pool *pool, const struct vs_nccl_op *op);
/* "ncclAllReduce #3 on communicator 1", "ncclCommInitRank of communicator 1". */
const char *vs_nccl_lack_name(struct vs_pool *pool, const struct vs_nccl_lack *lack);

#endif
