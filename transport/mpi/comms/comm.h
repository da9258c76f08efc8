/* Groups, communicators and their topologies. Groups and topologies never change once made. */
#ifndef VS_TRANSPORT_MPI_COMMS_COMM_H
#define VS_TRANSPORT_MPI_COMMS_COMM_H

#include "transport/mpi/calls.h"

struct vs_group {
	struct vs_object object;
	int size;
	int rank;    /* our own, or MPI_UNDEFINED */
	int ranks[]; /* as the transport's peers */
};

struct vs_ints {
	int count;
	int *at;
};

struct vs_topology {
	struct vs_object object;
	int kind;
	struct vs_ints sources, targets; /* our neighbours */
	/* Dimensions and periods; a graph's index and edges; or the weights of our neighbours. */
	struct vs_ints first, second;
	bool is_weighted;
};

/* A communicator's context, plus one of these, keeps each kind of its traffic apart. */
enum vs_lane {
	VS_LANE_COLLECTIVE = 1,
	VS_LANE_HOME = 2,
	VS_LANE_BOTH = 4,
	VS_LANE_GROUP = 6,  /* MPI_Comm_create_group */
	VS_LANE_BRIDGE = 8, /* MPI_Intercomm_create */
	VS_LANE_PARTITIONS = 10,
	VS_LANES = 16
};

/* Those that no communicator has. */
enum { VS_CONTEXT_OF_GROUPS = 2 * VS_LANES, VS_CONTEXT_OF_PORTS = 3 * VS_LANES };

struct vs_comm {
	struct vs_object object;
	struct vs_group *group;
	struct vs_group *peers; /* whom its ranks name: `group`, or the remote group */
	int rank;
	uint64_t context;
	unsigned collectives; /* so far */
	/* Only of an intercommunicator: its own group, and both groups, as hidden
	 * intracommunicators. */
	struct vs_comm *home, *both;
	bool has_no_any_source, has_no_any_tag; /* as the program asserts */
	struct vs_channel *channels;
	struct vs_topology *topology;
	char name[MPI_MAX_OBJECT_NAME];
};

static inline int vs_check_peer(const struct vs_comm *comm, int rank, bool may_be_any)
{
	if ((rank >= 0 && rank < comm->peers->size) || rank == MPI_PROC_NULL ||
	    (may_be_any && rank == MPI_ANY_SOURCE && !comm->has_no_any_source))
		return MPI_SUCCESS;
	if (may_be_any && rank == MPI_ANY_SOURCE)
		return vs_fail(MPI_ERR_RANK,
			       "MPI_ANY_SOURCE goes against mpi_assert_no_any_source");
	return vs_fail(MPI_ERR_RANK, "rank %d is not from 0 to %d", rank, comm->peers->size - 1);
}

static inline int vs_check_wanted_tag(const struct vs_comm *comm, int tag)
{
	if (tag == MPI_ANY_TAG && comm->has_no_any_tag)
		return vs_fail(MPI_ERR_TAG, "MPI_ANY_TAG goes against mpi_assert_no_any_tag");
	return tag == MPI_ANY_TAG ? MPI_SUCCESS : vs_check_tag(tag);
}

static inline int vs_check_root(const struct vs_comm *comm, int root)
{
	if ((root >= 0 && root < comm->peers->size) ||
	    (comm->home && (root == MPI_ROOT || root == MPI_PROC_NULL)))
		return MPI_SUCCESS;
	return vs_fail(MPI_ERR_ROOT, "root %d is not from 0 to %d", root, comm->peers->size - 1);
}

/* groups.c */
/* An empty one, with room for that many. */
struct vs_group *vs_new_group(int room);
void vs_add_member(struct vs_group *group, int peer);
struct vs_group *vs_join_groups(const struct vs_group *first, const struct vs_group *second);
/* For each peer, its rank in the group or MPI_UNDEFINED. free() it. */
int *vs_ranks_in(const struct vs_group *group);
/* Gives the program a reference of its own. */
MPI_Group vs_group_handle(struct vs_group *group);

/* comm.c */
void vs_predefine_comms(void);
/* Without a handle. `remote` is NULL for an intracommunicator. It holds both groups. */
struct vs_comm *vs_new_comm(struct vs_group *group, struct vs_group *remote, uint64_t context);
void vs_set_context(struct vs_comm *comm, uint64_t context);
/* Gives it a handle and the error handler; or frees it, if there are too many. */
int vs_hand_out(struct vs_comm *comm, struct vs_handler *handler, MPI_Comm *handle);
int vs_check_inter(const struct vs_comm *comm, bool must_be);

/* creation.c */
/* A context that no other rank will propose, and this one never again. */
uint64_t vs_propose_context(void);
/* One without a handle, for the traffic of a window or a file. */
struct vs_comm *vs_private_copy(struct vs_comm *comm);
/* The group's members all call it with the same `context` and `tag`, and no other rank does. */
struct vs_comm *vs_comm_of_group(struct vs_group *group, uint64_t context, int tag);
int vs_check_subgroup(struct vs_comm *comm, const struct vs_group *group);
int vs_tag_of(const char *text);

/* bridges.c: joins two groups, whose leaders know each other. */
struct vs_bridge {
	struct vs_comm *home;
	int leader;
	/* These matter only at the leader. With an error, it tells its own group and nobody else.
	 */
	int error, peer, tag;
	uint64_t context;
};
int vs_cross(const struct vs_bridge *bridge, MPI_Comm *handle);

/* ports.c: MPI_Comm_accept and _connect, after what may have failed at the root. */
int vs_accept(int error, const char *port, int root, struct vs_comm *comm, MPI_Comm *handle);
int vs_connect(const char *port, double seconds, int root, struct vs_comm *comm, MPI_Comm *handle);

/* spawn.c */
int vs_join_parent(void);
void vs_forget_if_parent(MPI_Comm handle);

/* partitions.c */
void vs_free_channels(struct vs_comm *comm);

/* graphs.c */
struct vs_ints vs_copy_ints(const int *from, int count);
void vs_give_ints(int *to, int room, struct vs_ints ints);
/* Splits, and gives the result an empty topology of that kind. NULL if there is no result. */
struct vs_topology *vs_split_for(int kind, struct vs_comm *comm, int color, MPI_Comm *handle,
				 int *error);
int vs_check_topology(const struct vs_comm *comm, int kind);

#endif
