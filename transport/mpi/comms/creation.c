/*
 * The calls that make communicators. The members take the highest of the contexts that they
 * propose, which each job counts from a random start. Since nobody proposes one twice, calls that
 * overlap need no agreement among themselves.
 */
#include "base/mixing.h"
#include "transport/mpi/library.h"

#define RANK_SHIFT 40

struct entrant {
	int color, key, order;
	uint64_t context;
};

uint64_t vs_propose_context(void)
{
	static uint64_t serial;

	return (vs_boot.job + ++serial) * VS_LANES + ((uint64_t)vs_boot.rank << RANK_SHIFT);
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

struct vs_comm *vs_private_copy(struct vs_comm *comm)
{
	struct vs_request *request = vs_new_request(comm);
	struct vs_comm *made = vs_new_comm(comm->group, NULL, 0);

	plan_context(vs_plan(request, comm, VS_CREATION), made);
	vs_run(request, MPI_SUCCESS, MPI_STATUS_IGNORE);
	return made;
}

int vs_mpi_comm_idup(struct vs_request *request, struct vs_comm *comm, MPI_Comm *handle)
{
	struct vs_comm *made = vs_new_comm(comm->group, comm->home ? comm->peers : NULL, 0);
	int error;

	made->topology = vs_hold(comm->topology);
	plan_context(vs_plan(request, comm->both ?: comm, VS_CREATION), made);
	error = vs_hand_out(made, comm->object.handler, handle);
	if (error)
		return error;
	error = vs_copy_attributes(&comm->object, &made->object);
	if (error)
		vs_mpi_comm_free(handle);
	return error;
}

int vs_mpi_comm_idup_with_info(struct vs_request *request, struct vs_comm *comm,
			       struct vs_info *info, MPI_Comm *handle)
{
	return vs_mpi_comm_idup(request, comm, handle)
		       ?: vs_mpi_comm_set_info(vs_comm_of(*handle), info);
}

static int by_key(const void *a, const void *b)
{
	const struct entrant *one = a, *other = b;

	return one->key != other->key ? (one->key < other->key ? -1 : 1)
				      : one->order - other->order;
}

/* Those of that color among the members of `side`, in the order of `entrants`. */
static struct vs_group *select_color(const struct entrant *entrants, const struct vs_group *all,
				     int color, const struct vs_group *side)
{
	struct vs_group *group = vs_new_group(side->size);
	int *ranks = vs_ranks_in(side);

	for (int i = 0; i < all->size; i++)
		if (entrants[i].color == color &&
		    ranks[all->ranks[entrants[i].order]] != MPI_UNDEFINED)
			vs_add_member(group, all->ranks[entrants[i].order]);
	free(ranks);
	return group;
}

/* With `merges`, the result is an intracommunicator whatever `comm` is. */
static int split(struct vs_comm *comm, int color, int key, bool merges, MPI_Comm *handle)
{
	struct vs_comm *all = comm->both ?: comm;
	struct entrant own = { color, key, all->rank, vs_propose_context() };
	int count = all->group->size, error = MPI_SUCCESS;
	struct entrant *entrants = vs_new((size_t)count, sizeof(own));
	struct vs_group *group, *remote = NULL;

	*handle = MPI_COMM_NULL;
	vs_gather_from_all(all, &own, entrants, sizeof(own));
	if (color == MPI_UNDEFINED) {
		free(entrants);
		return error;
	}
	for (int i = 0; i < count; i++)
		own.context = MAX(own.context, entrants[i].context);
	qsort(entrants, (size_t)count, sizeof(own), by_key);
	group = select_color(entrants, all->group, color, merges ? all->group : comm->group);
	if (comm->home && !merges)
		remote = select_color(entrants, all->group, color, comm->peers);
	if (!remote || remote->size)
		error = vs_hand_out(vs_new_comm(group, remote, own.context), comm->object.handler,
				    handle);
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
	bool is_guided = kind == MPI_COMM_TYPE_HW_GUIDED || kind == MPI_COMM_TYPE_RESOURCE_GUIDED;
	int color = 0, error;

	if (is_guided && !strcmp(vs_hint(info, "mpi_hw_resource_type") ?: "", "mpi_shared_memory"))
		kind = MPI_COMM_TYPE_SHARED;
	hosts = vs_new((size_t)all->group->size, sizeof(own));
	vs_mpi_get_processor_name(own, NULL);
	vs_gather_from_all(all, own, hosts, sizeof(own));
	while (strcmp(hosts[color], own))
		color++;
	free(hosts);
	error = split(comm, kind == MPI_COMM_TYPE_SHARED ? color : MPI_UNDEFINED, key, false,
		      handle);
	return error || *handle == MPI_COMM_NULL ? error
						 : vs_mpi_comm_set_info(vs_comm_of(*handle), info);
}

int vs_check_subgroup(struct vs_comm *comm, const struct vs_group *group)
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
	int color = group->rank == MPI_UNDEFINED ? MPI_UNDEFINED : 0,
	    error = vs_check_subgroup(comm, group);

	if (!error && !color && !comm->home)
		vs_mpi_group_translate_ranks(group, 1, &(int){ 0 }, comm->group, &color);
	return error ?: split(comm, color, group->rank, false, handle);
}

struct vs_comm *vs_comm_of_group(struct vs_group *group, uint64_t context, int tag)
{
	struct vs_comm *made = vs_new_comm(group, NULL, context);
	struct vs_request *request = vs_new_request(made);
	struct vs_team team = vs_plan(request, made, VS_CREATION);

	team.tag = tag;
	plan_context(team, made);
	vs_run(request, MPI_SUCCESS, MPI_STATUS_IGNORE);
	return made;
}

int vs_mpi_comm_create_group(struct vs_comm *comm, struct vs_group *group, int tag,
			     MPI_Comm *handle)
{
	int error = vs_check_inter(comm, false) ?: vs_check_subgroup(comm, group);

	*handle = MPI_COMM_NULL;
	if (error || group->rank == MPI_UNDEFINED)
		return error;
	return vs_hand_out(vs_comm_of_group(group, comm->context + VS_LANE_GROUP, tag),
			   comm->object.handler, handle);
}

int vs_tag_of(const char *text)
{
	return (int)(vs_mix_text(text, strlen(text)) & VS_TAG_UB);
}

int vs_mpi_comm_create_from_group(struct vs_group *group, const char *tag, struct vs_info *info,
				  struct vs_handler *handler, MPI_Comm *handle)
{
	*handle = MPI_COMM_NULL;
	if (group->rank == MPI_UNDEFINED)
		return MPI_SUCCESS;
	return vs_hand_out(vs_comm_of_group(group, VS_CONTEXT_OF_GROUPS, vs_tag_of(tag)), handler,
			   handle)
		       ?: vs_mpi_comm_set_info(vs_comm_of(*handle), info);
}
