/*
 * The calls that make communicators. The members take the highest of the contexts that they
 * propose. Since nobody proposes one twice, calls that overlap need no agreement among themselves.
 */
#include "transport/mpi/library.h"

#define RANK_SHIFT 40

struct entrant {
	int color, key, world_rank, order;
	uint64_t context;
};

uint64_t vs_propose_context(void)
{
	static uint64_t serial = 1;

	return (uint64_t)vs_boot.rank << RANK_SHIFT | ++serial * VS_LANES;
}

static void take_context(void *comm, void *context)
{
	vs_set_context(comm, *(uint64_t *)context);
}

static void plan_context(struct vs_team team, struct vs_comm *made)
{
	uint64_t *context = vs_scratch(team, 1, sizeof(*context));
	struct vs_data data = { (char *)context, 1, vs_type_of(MPI_UINT64_T) };

	*context = vs_propose_context();
	vs_plan_allreduce(team, vs_op_of(MPI_MAX), data, data);
	vs_plan_call(team, take_context, made, context);
}

static int gather_from_all(struct vs_comm *comm, const void *own, void *all, MPI_Count size)
{
	struct vs_request *request = vs_new_request(comm);
	struct vs_side out = { (char *)own, size, .type = vs_type_of(MPI_BYTE) }, in = out;

	in.at = all;
	return vs_run(request, vs_mpi_allgather(request, &out, &in, comm), MPI_STATUS_IGNORE);
}

int vs_mpi_comm_idup(struct vs_request *request, struct vs_comm *comm, MPI_Comm *handle)
{
	struct vs_comm *made = vs_new_comm(comm->group, comm->home ? comm->peers : NULL, 0);
	int error;

	made->topology = vs_hold(comm->topology);
	plan_context(vs_plan(request, comm->both ?: comm, VS_CREATION), made);
	error = vs_hand_out(made, comm, handle);
	if (error)
		return error;
	error = vs_copy_attributes(comm->object.handle, comm->attributes, &made->attributes);
	if (error)
		vs_mpi_comm_free(handle);
	return error;
}

int vs_mpi_comm_dup(struct vs_comm *comm, MPI_Comm *handle)
{
	struct vs_request *request = vs_new_request(comm);

	return vs_run(request, vs_mpi_comm_idup(request, comm, handle), MPI_STATUS_IGNORE);
}

int vs_mpi_comm_dup_with_info(struct vs_comm *comm, struct vs_info *info, MPI_Comm *handle)
{
	return vs_mpi_comm_dup(comm, handle) ?: vs_mpi_comm_set_info(vs_comm_of(*handle), info);
}

static int by_key(const void *a, const void *b)
{
	const struct entrant *one = a, *other = b;

	return one->key != other->key ? (one->key < other->key ? -1 : 1)
				      : one->order - other->order;
}

/* Those of that color among the members of `side`, in the order of `entrants`. */
static struct vs_group *select_color(const struct entrant *entrants, int count, int color,
				     const struct vs_group *side)
{
	struct vs_group *group = vs_new_group(side->size);
	int *ranks = vs_ranks_in(side);

	for (int i = 0; i < count; i++)
		if (entrants[i].color == color && ranks[entrants[i].world_rank] != MPI_UNDEFINED)
			vs_add_member(group, entrants[i].world_rank);
	free(ranks);
	return group;
}

/* With `merges`, the result is an intracommunicator whatever `comm` is. */
static int split(struct vs_comm *comm, int color, int key, bool merges, MPI_Comm *handle)
{
	struct vs_comm *all = comm->both ?: comm;
	struct entrant own = { color, key, vs_boot.rank, all->rank, vs_propose_context() };
	int count = all->group->size, error;
	struct entrant *entrants = vs_new((size_t)count, sizeof(own));
	struct vs_group *group, *remote = NULL;

	*handle = MPI_COMM_NULL;
	error = gather_from_all(all, &own, entrants, sizeof(own));
	if (error || color == MPI_UNDEFINED) {
		free(entrants);
		return error;
	}
	for (int i = 0; i < count; i++)
		own.context = MAX(own.context, entrants[i].context);
	qsort(entrants, (size_t)count, sizeof(own), by_key);
	group = select_color(entrants, count, color, merges ? all->group : comm->group);
	if (comm->home && !merges)
		remote = select_color(entrants, count, color, comm->peers);
	if (!remote || remote->size)
		error = vs_hand_out(vs_new_comm(group, remote, own.context), comm, handle);
	vs_release(group);
	vs_release(remote);
	free(entrants);
	return error;
}

int vs_mpi_comm_split(struct vs_comm *comm, int color, int key, MPI_Comm *handle)
{
	if (color < 0 && color != MPI_UNDEFINED)
		return vs_fail(MPI_ERR_ARG, "the color is negative: %d", color);
	return split(comm, color, key, false, handle);
}

int vs_mpi_intercomm_merge(struct vs_comm *comm, int is_high, MPI_Comm *handle)
{
	return vs_check_inter(comm, true) ?: split(comm, 0, !!is_high, true, handle);
}

/* A host's color is the first rank on it. The library knows no other kind of split. */
int vs_mpi_comm_split_type(struct vs_comm *comm, int kind, int key, struct vs_info *info,
			   MPI_Comm *handle)
{
	struct vs_comm *all = comm->both ?: comm;
	char own[MPI_MAX_PROCESSOR_NAME] = "", (*hosts)[sizeof(own)];
	int color = 0, error;

	hosts = vs_new((size_t)all->group->size, sizeof(own));
	vs_mpi_get_processor_name(own, NULL);
	error = gather_from_all(all, own, hosts, sizeof(own));
	while (!error && strcmp(hosts[color], own))
		color++;
	free(hosts);
	return error
		       ?: split(comm, kind == MPI_COMM_TYPE_SHARED ? color : MPI_UNDEFINED, key,
				false, handle);
}

static int check_subgroup(struct vs_comm *comm, const struct vs_group *group)
{
	int *ranks = vs_ranks_in(comm->group), strangers = 0;

	for (int i = 0; i < group->size; i++)
		strangers += ranks[group->ranks[i]] == MPI_UNDEFINED;
	free(ranks);
	return strangers ? vs_fail(MPI_ERR_GROUP, "%d of the group are not in the communicator",
				   strangers)
			 : MPI_SUCCESS;
}

/* The groups that the ranks give are equal or disjoint, so a group's first member names it. */
int vs_mpi_comm_create(struct vs_comm *comm, struct vs_group *group, MPI_Comm *handle)
{
	int color = group->rank == MPI_UNDEFINED ? MPI_UNDEFINED : comm->home ? 0 : group->ranks[0];

	return check_subgroup(comm, group) ?: split(comm, color, group->rank, false, handle);
}

int vs_mpi_comm_create_group(struct vs_comm *comm, struct vs_group *group, int tag,
			     MPI_Comm *handle)
{
	int error = vs_check_inter(comm, false) ?: check_subgroup(comm, group);
	struct vs_request *request;
	struct vs_comm *made;
	struct vs_team team;

	*handle = MPI_COMM_NULL;
	if (error || group->rank == MPI_UNDEFINED)
		return error;
	made = vs_new_comm(group, NULL, comm->context + VS_LANE_GROUP);
	request = vs_new_request(comm);
	team = vs_plan(request, made, VS_CREATION);
	team.tag = tag;
	plan_context(team, made);
	vs_run(request, MPI_SUCCESS, MPI_STATUS_IGNORE);
	return vs_hand_out(made, comm, handle);
}

struct bridge {
	struct vs_comm *home, *leaders;
	int leader, remote_leader, tag;
};

/* The leaders trade `own` for `theirs`, and each tells its group. */
static int trade(const struct bridge *bridge, struct vs_data own, struct vs_data theirs)
{
	struct vs_request *request = vs_new_request(bridge->home);
	struct vs_team home = vs_plan(request, bridge->home, VS_CREATION), across = home;

	if (bridge->leaders) {
		across.comm = bridge->leaders;
		across.size = bridge->leaders->peers->size;
		across.tag = bridge->tag;
		vs_plan_receive(across, theirs, bridge->remote_leader);
		vs_plan_send(across, own, bridge->remote_leader);
	}
	vs_plan_bcast(home, theirs, bridge->leader);
	return vs_run(request, MPI_SUCCESS, MPI_STATUS_IGNORE);
}

static int cross(const struct bridge *bridge, MPI_Comm *handle)
{
	struct vs_group *group = bridge->home->group, *remote;
	uint64_t size = (uint64_t)group->size, remote_size = 0;
	uint64_t proposal = vs_propose_context(), remote_proposal = 0, context = 0;
	int *ranks, error;

	/* The second trade tells each group what its own leader proposed. */
	error = trade(bridge, vs_bytes(&proposal, sizeof(proposal)), vs_bytes(&remote_proposal, sizeof(proposal)))
			?: trade(bridge, vs_bytes(&remote_proposal, sizeof(proposal)), vs_bytes(&context, sizeof(context)))
			?: trade(bridge, vs_bytes(&size, sizeof(size)), vs_bytes(&remote_size, sizeof(size)));
	if (error)
		return error;
	ranks = vs_new(remote_size, sizeof(*ranks));
	remote = vs_new_group((int)remote_size);
	error = trade(bridge, vs_bytes(group->ranks, (MPI_Count)(size * sizeof(int))),
		      vs_bytes(ranks, (MPI_Count)(remote_size * sizeof(int))));
	for (uint64_t i = 0; i < remote_size; i++)
		vs_add_member(remote, ranks[i]);
	if (!error && remote->rank != MPI_UNDEFINED)
		error = vs_fail(MPI_ERR_COMM, "the two groups overlap");
	error = error
			?: vs_hand_out(vs_new_comm(group, remote, MAX(context, remote_proposal)),
				       bridge->home, handle);
	vs_release(remote);
	free(ranks);
	return error;
}

int vs_mpi_intercomm_create(struct vs_comm *home, int leader, struct vs_comm *peers,
			    int remote_leader, int tag, MPI_Comm *handle)
{
	int error = vs_check_inter(home, false) ?: vs_check_root(home, leader);
	struct vs_comm leaders;

	if (error || home->rank != leader)
		return error ?: cross(&(struct bridge){ .home = home, .leader = leader }, handle);
	if (!peers)
		return vs_check_found(NULL, MPI_ERR_COMM, "peer_comm");
	if (remote_leader < 0 || remote_leader >= peers->peers->size)
		return vs_fail(MPI_ERR_RANK, "the remote leader %d is not in peer_comm",
			       remote_leader);
	leaders = (struct vs_comm){ .peers = peers->peers,
				    .context = peers->context + VS_LANE_BRIDGE };
	return vs_check_tag(tag, false)
		       ?: cross(&(struct bridge){ home, &leaders, leader, remote_leader, tag },
				handle);
}
