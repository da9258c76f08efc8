#include "replay/layers/mpi/meetings.h"

#include "replay/layers/mpi/mpi.h"

#include <sys/param.h>

/* Of one world at once. */
#define MAX_SIDES 4096
#define MAX_RIVALS 16
/* The other side returns within moments, unless it is not recorded. */
#define LONGEST_LAG (20 * (int64_t)VS_SECOND)

/* One group's call, by its communicator and `coll_seq`. */
struct side {
	struct vs_key key;
	struct vs_comm *group, *made;
	struct vs_mark entered; /* by its root */
	uint16_t function;
	uint64_t port;
	int64_t returned; /* the first member, or VS_NEVER */
	int remote_size, left;
	bool is_second, is_settled;
};

struct sides {
	VS_ARRAY(struct side *) all;
};

bool vs_is_meeting(const struct vs_ev_mpi_comm *made)
{
	return made->remote_size > 0 &&
	       (made->function == VS_MPI_Init || made->function == VS_MPI_Intercomm_create ||
		vs_mpi_info(made->function)->variety == VS_IS_SPAWN);
}

void vs_side_free(void *data)
{
	struct side *side = data;

	if (!side)
		return;
	vs_comm_put(side->group);
	vs_comm_put(side->made);
	free(side);
}

static void forget(struct side *side)
{
	vs_side_free(vs_map_take(&side->group->world->sides, side->key));
}

static const struct vs_handle *known_handle(const struct vs_process *process, uint32_t comm)
{
	const struct vs_handle *handle = vs_map_get(&vs_mpi(process)->handles, VS_KEY(comm));

	return handle && handle->comm ? handle : NULL;
}

/* NULL if there are too many, or the group is none. */
static struct side *side_of(struct vs_comm *group, uint32_t coll_seq)
{
	struct vs_key key = VS_KEY(group->id, coll_seq);
	struct side *side = vs_map_get(&group->world->sides, key);

	if (side || vs_map_count(&group->world->sides) >= MAX_SIDES ||
	    group->first_group != group->size)
		return side;
	side = vs_map_ensure(&group->world->sides, key, sizeof(*side));
	*side = (struct side){ key, vs_comm_get(group), .returned = VS_NEVER };
	return side;
}

/* The two leaders of MPI_Intercomm_create come to the same number; 0 if they are not known. */
static uint64_t port_between_leaders(const struct vs_ev_mpi_meeting *meeting,
				     const struct vs_process *leader)
{
	const struct vs_handle *handle = known_handle(leader, meeting->peer_comm);
	int64_t peer = handle ? (int64_t)handle->peers_from + meeting->peer : 0;

	if (!handle)
		return 0;
	return vs_digest((int64_t[]){ (int64_t)handle->comm->id, MIN(handle->self, peer),
				      MAX(handle->self, peer), meeting->tag },
			 4 * sizeof(int64_t));
}

void vs_go_to_meeting(const struct vs_ev_mpi_meeting *meeting, const struct vs_mark *at)
{
	const struct vs_handle *handle = known_handle(at->process, meeting->comm);
	struct side *side = handle ? side_of(handle->comm, meeting->coll_seq) : NULL;

	if (side && meeting->failed)
		forget(side);
	if (!side || meeting->failed || side->entered.process)
		return;
	/* A spawned process says so only as MPI_Init returns. */
	side->entered = meeting->function == VS_MPI_Init ? at->process->runtime.init : *at;
	side->function = meeting->function == VS_MPI_Comm_spawn_multiple ? VS_MPI_Comm_spawn
									 : meeting->function;
	side->port = meeting->function == VS_MPI_Intercomm_create
			     ? port_between_leaders(meeting, at->process)
			     : meeting->port;
}

static uint16_t counterpart_of(uint16_t function)
{
	switch (function) {
	case VS_MPI_Comm_spawn:
		return VS_MPI_Init;
	case VS_MPI_Init:
		return VS_MPI_Comm_spawn;
	case VS_MPI_Comm_accept:
		return VS_MPI_Comm_connect;
	case VS_MPI_Comm_connect:
		return VS_MPI_Comm_accept;
	default:
		return function;
	}
}

static bool is_of_spawn(const struct side *side)
{
	return side->function == VS_MPI_Comm_spawn || side->function == VS_MPI_Init;
}

/* Where a ring has taken the entry into MPI_Init, only its end is known. */
static bool may_have_seen(const struct side *side, const struct side *other)
{
	return (!side->remote_size || side->remote_size == other->group->size) &&
	       (other->entered.time <= side->returned ||
		(other->function == VS_MPI_Init && vs_has_gaps(other->entered.process)));
}

static bool may_have_met(const struct side *a, const struct side *b)
{
	return a != b && b->entered.process && !b->is_settled &&
	       b->function == counterpart_of(a->function) &&
	       (is_of_spawn(a) || (a->port && a->port == b->port)) && may_have_seen(a, b) &&
	       may_have_seen(b, a);
}

/* Only some libraries say which process spawned a world. free() the result. */
static struct sides candidates_for(const struct side *side)
{
	struct sides found = { 0 };
	bool is_named = false;

	VS_EACH(world, vs_mpi_job(side->entered.process->job)->worlds) {
		VS_EACH_VALUE(struct side, other, (*world)->sides) {
			bool has_same_port = side->port && other->port == side->port;

			if (!may_have_met(side, other) || (is_named && !has_same_port))
				continue;
			if (has_same_port && !is_named)
				found.all.len = 0;
			is_named = has_same_port;
			VS_PUSH(found.all, other);
		}
	}
	return found;
}

static bool has_only(const struct side *side, const struct side *partner)
{
	VS_FREED struct sides found = candidates_for(side);

	return found.all.len == 1 && found.all.at[0] == partner;
}

/* One that has returned, and that is the only one for `side` or has only that. */
static struct side *find_partner(const struct side *side)
{
	VS_FREED struct sides found = candidates_for(side);
	struct side *partner = NULL;
	int returned = 0;

	VS_EACH(other, found.all) {
		if (!(*other)->made)
			continue;
		if (++returned > MAX_RIVALS)
			return NULL;
		if (found.all.len > 1 && !has_only(*other, side))
			continue;
		if (partner)
			return NULL;
		partner = *other;
	}
	return partner;
}

static void place_group(struct vs_comm *comm, int from, const struct vs_comm *group)
{
	for (int member = 0; member < group->size; member++)
		vs_take_member(comm, from + member, group, member);
}

static uint64_t *unchecked_calls(const struct vs_mark *at)
{
	return &vs_mpi_job(at->process->job)->unmodelled[VS_IS_SPAWN];
}

static void begin_alone(struct side *side, const struct vs_ev_mpi_comm *made,
			const struct vs_mark *at)
{
	side->made =
		vs_new_comm(side->group->size + side->remote_size, side->group->size, made, at);
	place_group(side->made, 0, side->group);
	++*unchecked_calls(at);
}

/* The side that was spawned, or that connects, is the guest. */
static void introduce(const struct side *host, const struct side *guest)
{
	vs_tell_worlds_apart(host->group->world, guest->group->world);
	if (guest->function != VS_MPI_Init)
		return;
	guest->group->world->spawned = host->entered;
	host->made->made = host->entered;
}

static void join(struct side *side, struct side *partner, const struct vs_mark *at)
{
	side->made = vs_comm_get(partner->made);
	side->is_second = side->is_settled = partner->is_settled = true;
	place_group(side->made, side->made->first_group, side->group);
	--*unchecked_calls(at);
	if (partner->function == VS_MPI_Init || partner->function == VS_MPI_Comm_connect)
		introduce(side, partner);
	else
		introduce(partner, side);
	if (partner->left >= partner->group->size)
		forget(partner);
}

static void forget_stale(struct vs_world *world, int64_t now)
{
	VS_EACH_VALUE(struct side, side, world->sides)
		if (side->left >= side->group->size && now - side->returned > LONGEST_LAG)
			forget(side);
}

static void return_first(struct side *side, const struct vs_ev_mpi_comm *made,
			 const struct vs_mark *at)
{
	struct side *partner;

	side->returned = at->time;
	side->remote_size = made->remote_size;
	side->is_settled = !made->foreign;
	if (side->is_settled)
		return;
	forget_stale(side->group->world, at->time);
	partner = side->entered.process ? find_partner(side) : NULL;
	if (partner)
		join(side, partner, at);
	else
		begin_alone(side, made, at);
}

void vs_leave_meeting(struct vs_handle *handle, const struct vs_ev_mpi_comm *made,
		      const struct vs_mark *at)
{
	const struct vs_handle *own = known_handle(at->process, made->parent);
	struct side *side = own && made->remote_size <= VS_MAX_RANKS - own->comm->size
				    ? side_of(own->comm, made->parent_seq)
				    : NULL;

	if (!side)
		return;
	if (side->returned == VS_NEVER)
		return_first(side, made, at);
	if (side->made && made->foreign) {
		handle->comm = vs_comm_get(side->made);
		handle->self = own->self + (side->is_second ? side->made->first_group : 0);
		handle->peers_from = side->is_second ? 0 : side->made->first_group;
		handle->peer_count = side->remote_size;
	}
	if (++side->left >= side->group->size && side->is_settled)
		forget(side);
}
