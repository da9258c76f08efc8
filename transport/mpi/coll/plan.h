/*
 * A collective is planned in full before it starts: a list of steps that progress works through.
 * So one function serves its blocking, non-blocking and persistent forms.
 *
 * Sends and receives start without waiting, and those of no bytes are left out at both ends. Every
 * other step first waits for all that came before it.
 */
#ifndef VS_TRANSPORT_MPI_COLL_PLAN_H
#define VS_TRANSPORT_MPI_COLL_PLAN_H

#include "transport/mpi/comms/comm.h"
#include "transport/mpi/p2p/request.h"

#define VS_PEERS_AT_ONCE 32

/* A collective's send or receive arguments: one block for each peer. They are not yet checked. */
struct vs_side {
	char *at;
	MPI_Count count;
	struct vs_type *type;
	struct vs_numbers counts, displs;
	const MPI_Datatype *types;
	bool is_w; /* it has `types`, and its displacements are in bytes */
};

/* It goes into the tag, so that ranks which make different calls wait, and never mix their data. */
enum vs_pattern {
	VS_BARRIER,
	VS_BCAST,
	VS_GATHER,
	VS_SCATTER,
	VS_ALLGATHER,
	VS_ALLTOALL,
	VS_NEIGHBORS,
	VS_REDUCE,
	VS_ALLREDUCE,
	VS_REDUCE_SCATTER,
	VS_SCAN,
	VS_EXSCAN,
	VS_CREATION,
	VS_FENCE,
	VS_FILE_ACCESS,
	VS_ENDING,
	VS_PATTERNS = 16
};

/* Who takes part in one phase of a plan. Peers are ranks of the communicator's `peers`. */
struct vs_team {
	struct vs_plan *plan;
	struct vs_comm *comm;
	int rank, size; /* `size` counts the peers */
	int tag;
};

/* plan.c */
/* Makes the request the communicator's next collective. */
struct vs_team vs_plan(struct vs_request *request, struct vs_comm *comm, enum vs_pattern pattern);
/* The same plan, within the own group of an intercommunicator. */
struct vs_team vs_at_home(struct vs_team team);
/* A peer outside 0 to size - 1 wraps around. */
void vs_plan_send(struct vs_team team, struct vs_data data, int peer);
void vs_plan_receive(struct vs_team team, struct vs_data data, int peer);
void vs_plan_wait(struct vs_team team);
void vs_plan_copy(struct vs_team team, struct vs_data from, struct vs_data to);
/* inout = in op inout */
void vs_plan_combine(struct vs_team team, struct vs_op *op, struct vs_data in,
		     struct vs_data inout);
/* `object` is counted, and is held by the plan. */
void vs_plan_call(struct vs_team team, void (*function)(void *object, void *argument), void *object,
		  void *argument);
/* Memory that lasts as long as the plan: laid out like `model`, or plain. */
struct vs_data vs_scratch_like(struct vs_team team, struct vs_data model);
void *vs_scratch(struct vs_team team, size_t count, size_t size);
void vs_advance_plans(void);

static inline int vs_wrap(struct vs_team team, int peer)
{
	return (peer % team.size + team.size) % team.size;
}

/* sides.c */
MPI_Count vs_count_of(const struct vs_side *side, int peer);
struct vs_data vs_block(const struct vs_side *side, int peer);
/* Checks the first `peers` blocks. */
int vs_check_side(const struct vs_side *side, int peers);

/* What several collectives build on. */
void vs_plan_barrier(struct vs_team team);
void vs_plan_bcast(struct vs_team team, struct vs_data data, int root);
/* Every rank has its own of the `blocks`, and ends up with all. */
void vs_plan_ring(struct vs_team team, const struct vs_data *blocks);
void vs_plan_allreduce(struct vs_team team, struct vs_op *op, struct vs_data in,
		       struct vs_data out);

/* own.c: blocking collectives on bytes, for the library's own use. */
void vs_meet(struct vs_comm *comm, enum vs_pattern pattern);
void vs_broadcast(struct vs_comm *comm, void *bytes, size_t size, int root);
void vs_gather_from_all(struct vs_comm *comm, const void *own, void *all, size_t size);
/* Unlike those, it has a message pass each way between the root and every other rank. */
void vs_ask_root(struct vs_comm *comm, void *answer, size_t size);
/* And this one between any two. */
void vs_tell_each(struct vs_comm *comm, const void *own, void *all, size_t size);
/* Returns `error`; or failing that, one for what went wrong on another rank. */
int vs_agree(struct vs_comm *comm, int error);
/* The same, and all must give the same `value`, which is `what`. */
int vs_agree_on(struct vs_comm *comm, int error, int64_t value, const char *what);

#endif
