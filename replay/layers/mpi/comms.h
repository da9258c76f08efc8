/* Communicators, windows and files. */
#ifndef VS_REPLAY_LAYERS_MPI_COMMS_H
#define VS_REPLAY_LAYERS_MPI_COMMS_H

#include "replay/layers/mpi/worlds.h"
#include "tracepoints/mpi_calls.h"

#define VS_NO_MEMBER (-1)

/*
 * One communicator, window or file, for all its members. They are numbered as MPI ranks them; an
 * intercommunicator's second group follows its first.
 */
struct vs_comm {
	unsigned refs;
	uint64_t id;
	enum vs_comm_type type;
	struct vs_world *world;	  /* of the member that made it first */
	struct vs_world **worlds; /* for vs_world_of(), if it spans several */
	bool is_group;		  /* as in its event */
	int size, first_group, joined;
	int32_t *members;    /* their ranks in their worlds */
	uint32_t *entered;   /* each one's latest `coll_seq` */
	const char *builtin; /* its name, if it has one */
	struct vs_mark made;
	uint32_t tangled; /* the first collective that two threads of a member were in at once; or 0
			   */
	struct vs_map flows;
	struct vs_map places;	      /* for vs_member_of(), which fills it */
	struct vs_collective *open;   /* those that some member has not left */
	struct vs_rma_window *window; /* or NULL */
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

/* NULL where the other side of a meeting is not known. */
static inline struct vs_world *vs_world_of(const struct vs_comm *comm, int member)
{
	return comm->worlds ? comm->worlds[member] : comm->world;
}

/* Its number in the job, or VS_NO_MEMBER if that is not known. */
int vs_rank_of_member(const struct vs_comm *comm, int member);
/* NULL where the member left no trace. */
struct vs_process *vs_member(const struct vs_comm *comm, int member);
/* VS_NO_MEMBER if it is none. */
int vs_member_of(const struct vs_comm *comm, const struct vs_process *process);
/* Whether `member` can send to `self`. */
bool vs_is_peer(const struct vs_comm *comm, int self, int member);
/* The member that `self` knows as `rank`, or VS_NO_MEMBER. */
int vs_source_of(const struct vs_comm *comm, int self, int rank);
struct vs_comm *vs_comm_get(struct vs_comm *comm);
void vs_comm_put(struct vs_comm *comm);

/* For the rest of the layer. */
/* Its members are yet to be filled in. */
struct vs_comm *vs_new_comm(int size, int first_group, const struct vs_ev_mpi_comm *made,
			    const struct vs_mark *at);
/* Into one that spans worlds. */
void vs_take_member(struct vs_comm *to, int place, const struct vs_comm *from, int member);
void vs_make_comm(const struct vs_ev_mpi_comm *made, const struct vs_mark *at);
void vs_handle_free(void *handle);

#endif
