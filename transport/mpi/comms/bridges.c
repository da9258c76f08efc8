/* Makes an intercommunicator of two groups: their leaders trade who is in each, and tell their own.
 */
#include "transport/mpi/library.h"

struct introduction {
	uint64_t context;
	uint64_t job; /* that all of the group are of; or 0 */
	int32_t size, error;
};

static void trade(const struct vs_bridge *bridge, const void *own, size_t own_size, void *theirs,
		  size_t their_size)
{
	uint64_t context = bridge->context + VS_LANE_BRIDGE;
	struct vs_request *receive = vs_receive_own(vs_bytes(theirs, (MPI_Count)their_size),
						    bridge->peer, context, bridge->tag);

	vs_finish(vs_send_own(vs_bytes(own, (MPI_Count)own_size), bridge->peer, context,
			      bridge->tag, VS_STANDARD),
		  MPI_STATUS_IGNORE);
	vs_finish(receive, MPI_STATUS_IGNORE);
}

static struct introduction introduce(const struct vs_group *group, int error)
{
	struct introduction own = { vs_propose_context(), vs_boot.job, group->size,
				    vs_class_of(error) };

	for (int i = 0; i < group->size; i++)
		if (group->ranks[i] >= vs_boot.size)
			own.job = 0;
	return own;
}

/* Within one job, the launcher has the cards. */
static struct vs_group *meet_group(const struct vs_bridge *bridge, int size, bool with_cards)
{
	const struct vs_group *group = bridge->home->group;
	struct vs_contact *theirs = vs_new((size_t)size, sizeof(*theirs));
	struct vs_group *remote = vs_new_group(size);

	if (group->rank == bridge->leader) {
		struct vs_contact *own = vs_new((size_t)group->size, sizeof(*own));

		for (int i = 0; i < group->size; i++)
			own[i] = vs_net_contact(group->ranks[i], with_cards);
		trade(bridge, own, (size_t)group->size * sizeof(*own), theirs,
		      (size_t)size * sizeof(*theirs));
		free(own);
	}
	vs_broadcast(bridge->home, theirs, (size_t)size * sizeof(*theirs), bridge->leader);
	for (int i = 0; i < size; i++)
		vs_add_member(remote, vs_net_meet(&theirs[i]));
	free(theirs);
	return remote;
}

int vs_cross(const struct vs_bridge *bridge, MPI_Comm *handle)
{
	struct vs_comm *home = bridge->home;
	struct introduction both[2] = { introduce(home->group, bridge->error) };
	struct vs_group *remote;
	int error;

	*handle = MPI_COMM_NULL;
	if (home->rank == bridge->leader && !bridge->error)
		trade(bridge, &both[0], sizeof(*both), &both[1], sizeof(*both));
	vs_broadcast(home, both, sizeof(both), bridge->leader);
	if (both[0].error)
		return bridge->error
			       ?: vs_fail(both[0].error, "the call failed on rank %d",
					  bridge->leader);
	remote = meet_group(bridge, both[1].size, !both[0].job || both[0].job != both[1].job);
	if (remote->rank == MPI_UNDEFINED)
		error = vs_hand_out(
			vs_new_comm(home->group, remote, MAX(both[0].context, both[1].context)),
			home->object.handler, handle);
	else
		error = vs_fail(MPI_ERR_COMM, "the two groups overlap");
	vs_release(remote);
	return error;
}

static void find_leader(struct vs_bridge *bridge, const struct vs_group *group, int rank)
{
	if (rank >= 0 && rank < group->size)
		bridge->peer = group->ranks[rank];
	else
		bridge->error = vs_fail(MPI_ERR_RANK, "the remote leader %d is not from 0 to %d",
					rank, group->size - 1);
}

int vs_mpi_intercomm_create(struct vs_comm *home, int leader, struct vs_comm *peers,
			    int remote_leader, int tag, MPI_Comm *handle)
{
	int error = vs_check_inter(home, false) ?: vs_check_root(home, leader);
	struct vs_bridge bridge = { home, leader, .tag = tag };

	if (error)
		return error;
	if (home->rank == leader)
		bridge.error =
			vs_check_found(peers, MPI_ERR_COMM, "peer_comm") ?: vs_check_tag(tag);
	if (home->rank == leader && peers && !bridge.error) {
		bridge.context = peers->context;
		find_leader(&bridge, peers->peers, remote_leader);
	}
	return vs_cross(&bridge, handle);
}

int vs_mpi_intercomm_create_from_groups(struct vs_group *group, int leader, struct vs_group *remote,
					int remote_leader, const char *tag, struct vs_info *info,
					struct vs_handler *handler, MPI_Comm *handle)
{
	struct vs_bridge bridge = { .leader = leader,
				    .tag = vs_tag_of(tag),
				    .context = VS_CONTEXT_OF_GROUPS };
	int error;

	*handle = MPI_COMM_NULL;
	if (group->rank == MPI_UNDEFINED || (remote && !remote->size))
		return MPI_SUCCESS;
	if (leader < 0 || leader >= group->size)
		return vs_fail(MPI_ERR_RANK, "the leader %d is not from 0 to %d", leader,
			       group->size - 1);
	if (group->rank == leader && remote)
		find_leader(&bridge, remote, remote_leader);
	else if (group->rank == leader)
		bridge.error = vs_check_found(NULL, MPI_ERR_GROUP, "remote_group");
	bridge.home = vs_comm_of_group(group, VS_CONTEXT_OF_GROUPS, bridge.tag);
	error = vs_cross(&bridge, handle) ?: vs_mpi_set_errhandler(&vs_comm_of(*handle)->object, handler) ?: vs_mpi_comm_set_info(vs_comm_of(*handle), info);
	vs_release(bridge.home);
	return error;
}
