/* Communicators: which handles of different processes name the same one. */
#include "replay/layers/mpi/meetings.h"
#include "replay/layers/mpi/mpi.h"
#include "replay/layers/mpi/rank_lists.h"

static const struct vs_world *world_if_any(const struct vs_comm *comm, int member)
{
	return member >= 0 && member < comm->size ? vs_world_of(comm, member) : NULL;
}

int vs_rank_of_member(const struct vs_comm *comm, int member)
{
	const struct vs_world *world = world_if_any(comm, member);

	return world ? world->first_rank + comm->members[member] : VS_NO_MEMBER;
}

struct vs_process *vs_member(const struct vs_comm *comm, int member)
{
	const struct vs_world *world = world_if_any(comm, member);

	return world ? world->ranks[comm->members[member]] : NULL;
}

static struct vs_key place_key(const struct vs_world *world, int rank)
{
	return VS_KEY((uintptr_t)world, rank);
}

int vs_member_of(const struct vs_comm *comm, const struct vs_process *process)
{
	const struct vs_mpi_process *mpi = process ? vs_mpi(process) : NULL;
	struct vs_map *places = (struct vs_map *)&comm->places;
	const int32_t *place;

	if (!mpi || !mpi->world)
		return VS_NO_MEMBER;
	if (vs_member(comm, mpi->rank) == process)
		return mpi->rank;
	if (!vs_map_count(places))
		for (int member = comm->size; member-- > 0;)
			vs_map_put(places,
				   place_key(vs_world_of(comm, member), comm->members[member]),
				   &comm->members[member]);
	place = vs_map_get(places, place_key(mpi->world, mpi->rank));
	return place ? (int)(place - comm->members) : VS_NO_MEMBER;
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
	vs_map_clear(&comm->places, NULL);
	vs_window_free(comm->window);
	free(comm->worlds);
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

/* Runs are ranks of the world, or else the parent's, which are turned into its members. */
struct terms {
	struct vs_numbering numbering;
	int own; /* the caller, as it is in the result */
	const struct vs_handle *parent;
};

static struct terms terms_of(const struct vs_handle *parent)
{
	int first_group = parent->comm->first_group;

	return (struct terms){ { parent->comm->size,
				 parent->self >= first_group ? first_group : 0 },
			       parent->self,
			       parent };
}

/* Lists the members so that both sides of an intercommunicator get the same list. */
static bool list_members(struct vs_handle *handle, struct vs_rank_list *all, int *first_group,
			 const struct vs_ev_mpi_comm *made, const struct terms *terms)
{
	bool inter = made->remote_len > 0;
	bool remote_first = inter && made->members_len &&
			    vs_renumbered(&terms->numbering, made->remote[0]) <
				    vs_renumbered(&terms->numbering, made->members[0]);
	int own;

	if (remote_first && !vs_add_runs(all, made->remote, made->remote_len, &terms->numbering))
		return false;
	own = all->size;
	if (!vs_add_runs(all, made->members, made->members_len, &terms->numbering))
		return false;
	*first_group = remote_first ? own : all->size;
	if (inter && !remote_first &&
	    !vs_add_runs(all, made->remote, made->remote_len, &terms->numbering))
		return false;
	if (made->rank < 0 || made->rank >= all->size - own)
		return false;
	handle->self = own + made->rank;
	handle->peers_from = inter && !remote_first ? *first_group : 0;
	handle->peer_count = (remote_first ? own : all->size) - handle->peers_from;
	return vs_listed_rank(all, handle->self) == terms->own;
}

/*
 * All members know its lineage; or the parent, and which of its collectives this was; or else how
 * many came before.
 */
static struct vs_key identity(struct vs_mpi_process *mpi, const struct vs_ev_mpi_comm *made,
			      const struct vs_comm *parent, const struct vs_rank_list *all,
			      int first_group)
{
	struct vs_key key =
		VS_KEY(parent ? parent->id : 0, vs_rank_list_digest(all) + made->in_parent,
		       (uint64_t)first_group << 32);
	uint64_t *ordinal;

	if (made->lineage)
		return VS_KEY(made->lineage, key.part[1], key.part[2]);
	if (made->parent_seq && parent) {
		key.part[3] = made->parent_seq;
		return key;
	}
	key.part[2] |= (uint32_t)made->tag;
	ordinal = vs_map_ensure(&mpi->ordinals, key, sizeof(*ordinal));
	key.part[3] = ++*ordinal << 32;
	return key;
}

struct vs_comm *vs_new_comm(int size, int first_group, const struct vs_ev_mpi_comm *made,
			    const struct vs_mark *at)
{
	static const char *const builtin[] = { NULL, "MPI_COMM_WORLD", "MPI_COMM_SELF" };
	struct vs_comm *comm = VS_NEW(struct vs_comm);

	*comm = (struct vs_comm){
		.refs = 1,
		.id = ++vs_mpi_job(at->process->job)->comms_made,
		.type = vs_mpi_subject(vs_mpi_info(made->function)),
		.world = vs_mpi(at->process)->world,
		.worlds = made->foreign ? vs_alloc((size_t)size, sizeof(struct vs_world *)) : NULL,
		.is_group = made->is_group,
		.size = size,
		.first_group = first_group,
		.members = vs_alloc((size_t)size, sizeof(int32_t)),
		.entered = vs_alloc((size_t)size, sizeof(uint32_t)),
		.builtin = made->comm < VS_COUNT(builtin) ? builtin[made->comm] : NULL,
		.made = *at,
	};
	return comm;
}

void vs_take_member(struct vs_comm *to, int place, const struct vs_comm *from, int member)
{
	vs_map_clear(&to->places, NULL);
	to->worlds[place] = vs_world_of(from, member);
	to->members[place] = from->members[member];
}

/* The parent may have come to know more of its members since the first of them made this one. */
static void fill_in(struct vs_comm *comm, const struct vs_rank_list *all,
		    const struct vs_handle *parent)
{
	if (!parent && comm->joined)
		return;
	vs_write_out_ranks(all, comm->members);
	for (int member = 0; parent && member < comm->size; member++)
		vs_take_member(comm, member, parent->comm, comm->members[member]);
}

static void join_comm(struct vs_handle *handle, const struct vs_ev_mpi_comm *made,
		      const struct vs_handle *parent, struct terms terms)
{
	struct vs_mpi_process *mpi = vs_mpi(handle->made.process);
	struct vs_map *forming = &(terms.parent ? parent->comm->world : mpi->world)->forming;
	VS_FREED struct vs_rank_list all = { 0 };
	struct vs_comm *comm;
	struct vs_key key;
	int first_group = 0;

	if (!list_members(handle, &all, &first_group, made, &terms))
		return;
	key = identity(mpi, made, parent ? parent->comm : NULL, &all, first_group);
	comm = vs_map_get(forming, key);
	if (!comm) {
		comm = vs_new_comm(all.size, first_group, made, &handle->made);
		vs_map_put(forming, key, comm);
	}
	if (comm->size != all.size || !comm->worlds != !terms.parent)
		return;
	fill_in(comm, &all, terms.parent);
	handle->comm = vs_comm_get(comm);
	if (++comm->joined == comm->size)
		vs_comm_put(vs_map_take(forming, key));
}

static void find_comm(struct vs_handle *handle, const struct vs_ev_mpi_comm *made,
		      const struct vs_mark *at)
{
	const struct vs_mpi_process *mpi = vs_mpi(at->process);
	const struct vs_handle *parent = vs_map_get(&mpi->handles, VS_KEY(made->parent));
	/* Those that came before it cannot be counted once a ring has taken some. */
	bool can_count = made->head.setup_seq || !at->process->wrapped;

	if (vs_is_meeting(made))
		vs_leave_meeting(handle, made, at);
	/* Each side of a meeting has a parent of its own. */
	if (vs_is_meeting(made) || (parent && !parent->comm))
		parent = NULL;
	if (!made->foreign && (made->lineage || can_count))
		join_comm(handle, made, parent,
			  (struct terms){ { mpi->world->size, 0 }, mpi->rank, NULL });
	else if (made->foreign && made->in_parent && parent && (made->parent_seq || can_count))
		join_comm(handle, made, parent, terms_of(parent));
}

void vs_make_comm(const struct vs_ev_mpi_comm *made, const struct vs_mark *at)
{
	struct vs_handle *handle = VS_NEW(struct vs_handle);

	handle->made = *at;
	if (vs_mpi(at->process)->world)
		find_comm(handle, made, at);
	vs_handle_free(vs_map_put(&vs_mpi(at->process)->handles, VS_KEY(made->comm), handle));
}
