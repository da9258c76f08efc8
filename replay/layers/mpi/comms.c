/* Worlds and communicators: which handles of different processes name the same one. */
#include "replay/layers/mpi/mpi.h"

#include "replay/model/processes.h"

struct vs_process *vs_member(const struct vs_comm *comm, int member)
{
	return member >= 0 && member < comm->size ? comm->world->ranks[comm->members[member]]
						  : NULL;
}

int vs_member_of(const struct vs_comm *comm, const struct vs_process *process)
{
	for (int member = 0; process && member < comm->size; member++)
		if (vs_member(comm, member) == process)
			return member;
	return VS_NO_MEMBER;
}

int vs_source_of(const struct vs_comm *comm, int self, int rank)
{
	int64_t member = rank;

	if (comm->first_group != comm->size && self < comm->first_group)
		member += comm->first_group;
	return rank >= 0 && member < comm->size ? (int)member : VS_NO_MEMBER;
}

bool vs_is_peer(const struct vs_comm *comm, int self, int member)
{
	return comm->first_group == comm->size ||
	       (self < comm->first_group) != (member < comm->first_group);
}

struct vs_comm *vs_comm_get(struct vs_comm *comm)
{
	if (comm)
		comm->refs++;
	return comm;
}

void vs_comm_put(struct vs_comm *comm)
{
	if (!comm || --comm->refs)
		return;
	vs_map_clear(&comm->flows, free);
	vs_window_free(comm->window);
	free(comm->members);
	free(comm->entered);
	free(comm);
}

void vs_handle_free(void *handle)
{
	if (handle)
		vs_comm_put(((struct vs_handle *)handle)->comm);
	free(handle);
}

static void put_comm(void *comm)
{
	vs_comm_put(comm);
}

void vs_world_free(struct vs_world *world)
{
	vs_map_clear(&world->forming, put_comm);
	free(world->ranks);
	free(world);
}

static struct vs_world *world_for(struct vs_process *process, const struct vs_ev_mpi_init *init)
{
	struct vs_mpi_job *mpi = vs_mpi_job(process->job);
	struct vs_world *world;

	for (size_t i = mpi->worlds.len; i-- > 0;) {
		world = mpi->worlds.at[i];
		if (world->size == init->ranks && !world->ranks[init->rank] &&
		    vs_same_launch(world->first, process))
			return world;
	}
	world = VS_NEW(struct vs_world);
	world->size = init->ranks;
	world->first = process;
	world->ranks = vs_alloc((size_t)init->ranks, sizeof(struct vs_process *));
	VS_PUSH(mpi->worlds, world);
	return world;
}

void vs_join_world(const struct vs_ev_mpi_init *init, const struct vs_mark *at)
{
	struct vs_process *process = at->process;
	struct vs_mpi_process *mpi = vs_mpi(process);

	if (init->ranks > VS_MAX_RANKS)
		process->job->refusal = "MPI_COMM_WORLD has more than the limit of 1,048,576 ranks";
	if (mpi->world || init->rank < 0 || init->rank >= init->ranks || init->ranks > VS_MAX_RANKS)
		return;
	mpi->world = world_for(process, init);
	mpi->world->ranks[init->rank] = process;
	mpi->rank = init->rank;
	mpi->tag_ub = init->tag_ub;
	process->runtime.layer = &vs_mpi_layer;
	process->runtime.threaded = init->thread_multiple;
	mpi->library = vs_strdup(init->library);
	mpi->initialized = *at;
	/* The call itself is traffic, which a ring gives up. */
	if (!process->runtime.init.process)
		process->runtime.init = *at;
	process->is_rank = true;
	/* Where every process thinks itself alone, only the launcher's numbers tell them apart. */
	if (init->ranks > 1 || process->rank < 0)
		vs_set_rank(process, init->rank);
}

struct group {
	VS_ARRAY(int32_t) ranks;
};

/* False if a member lies outside the world. */
static bool add_runs(struct group *group, const int32_t *runs, size_t length, int world_size)
{
	for (size_t i = 0; i + 2 < length; i += 3) {
		for (int64_t k = 0; k < runs[i + 1]; k++) {
			int64_t rank = runs[i] + k * runs[i + 2];

			if (rank < 0 || rank >= world_size ||
			    group->ranks.len >= (size_t)world_size)
				return false;
			VS_PUSH(group->ranks, (int32_t)rank);
		}
	}
	return true;
}

/* Lists the members so that both sides of an intercommunicator get the same list. */
static bool list_members(struct vs_handle *handle, struct group *all, int *first_group,
			 const struct vs_ev_mpi_comm *made, const struct vs_mpi_process *mpi)
{
	bool inter = made->remote_len > 0;
	bool remote_first = inter && made->members_len && made->remote[0] < made->members[0];
	int size = mpi->world->size, own;

	if (remote_first && !add_runs(all, made->remote, made->remote_len, size))
		return false;
	own = (int)all->ranks.len;
	if (!add_runs(all, made->members, made->members_len, size))
		return false;
	*first_group = remote_first ? own : (int)all->ranks.len;
	if (inter && !remote_first && !add_runs(all, made->remote, made->remote_len, size))
		return false;
	if (made->rank < 0 || (size_t)made->rank + (size_t)own >= all->ranks.len)
		return false;
	handle->self = own + made->rank;
	handle->peers_from = inter && !remote_first ? *first_group : 0;
	handle->peer_count = (remote_first ? own : (int)all->ranks.len) - handle->peers_from;
	return all->ranks.at[handle->self] == mpi->rank;
}

/*
 * All members know its lineage; or the parent, and which of its collectives this was; or else how
 * many came before.
 */
static struct vs_key identity(struct vs_mpi_process *mpi, const struct vs_ev_mpi_comm *made,
			      const struct group *all, int first_group)
{
	const struct vs_handle *parent = vs_map_get(&mpi->handles, VS_KEY(made->parent));
	struct vs_key key = VS_KEY(parent && parent->comm ? parent->comm->id : 0,
				   vs_digest(all->ranks.at, all->ranks.len * sizeof(int32_t)),
				   (uint64_t)first_group << 32);
	uint64_t *ordinal;

	if (made->lineage)
		return VS_KEY(made->lineage, key.part[1], key.part[2]);
	if (made->parent_seq && key.part[0]) {
		key.part[3] = made->parent_seq;
		return key;
	}
	key.part[2] |= (uint32_t)made->tag;
	ordinal = vs_map_ensure(&mpi->ordinals, key, sizeof(*ordinal));
	key.part[3] = ++*ordinal << 32;
	return key;
}

static struct vs_comm *new_comm(const struct group *all, int first_group,
				const struct vs_ev_mpi_comm *made, const struct vs_mark *at)
{
	static const char *const builtin[] = { NULL, "MPI_COMM_WORLD", "MPI_COMM_SELF" };
	struct vs_comm *comm = VS_NEW(struct vs_comm);

	*comm = (struct vs_comm){
		.refs = 1,
		.id = ++vs_mpi_job(at->process->job)->comms_made,
		.type = vs_mpi_subject(vs_mpi_info(made->function)),
		.world = vs_mpi(at->process)->world,
		.size = (int)all->ranks.len,
		.first_group = first_group,
		.members = vs_copy(all->ranks.at, all->ranks.len, sizeof(int32_t)),
		.entered = vs_alloc(all->ranks.len, sizeof(uint32_t)),
		.builtin = made->comm < VS_COUNT(builtin) ? builtin[made->comm] : NULL,
		.made = *at,
	};
	return comm;
}

void vs_make_comm(const struct vs_ev_mpi_comm *made, const struct vs_mark *at)
{
	struct vs_mpi_process *mpi = vs_mpi(at->process);
	struct vs_handle *handle = VS_NEW(struct vs_handle);
	struct group all = { 0 };
	int first_group = 0;

	handle->made = *at;
	/* Those that came before it cannot be counted once a ring has taken some. */
	if (mpi->world && !made->foreign &&
	    (made->lineage || made->head.setup_seq || !at->process->wrapped) &&
	    list_members(handle, &all, &first_group, made, mpi)) {
		struct vs_key key = identity(mpi, made, &all, first_group);
		struct vs_comm *comm = vs_map_get(&mpi->world->forming, key);

		if (!comm) {
			comm = new_comm(&all, first_group, made, at);
			vs_map_put(&mpi->world->forming, key, comm);
		}
		handle->comm = vs_comm_get(comm);
		if (++comm->joined == comm->size)
			vs_comm_put(vs_map_take(&mpi->world->forming, key));
	}
	free(all.ranks.at);
	vs_handle_free(vs_map_put(&mpi->handles, VS_KEY(made->comm), handle));
}
