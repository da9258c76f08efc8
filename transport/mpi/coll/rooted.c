/* Broadcast, gather and scatter. In the trees, a rank's place is its distance from the root. */
#include "transport/mpi/library.h"

#define SEGMENT (512 * 1024L)
/* Above this, a tree's copying costs more than the root's many messages. */
#define LONGEST_IN_TREE 4096

/* A binomial tree: the subtree of `place` is the places from there up to this many. */
static int reach(struct vs_team team, int place)
{
	int span = 1;

	while (!place && span < team.size)
		span *= 2;
	return place ? place & -place : span;
}

static void bcast_whole(struct vs_team team, struct vs_data data, int root)
{
	int place = vs_wrap(team, team.rank - root), span = reach(team, place);

	if (place)
		vs_plan_receive(team, data, team.rank - span);
	vs_plan_wait(team);
	while (span /= 2)
		if (place + span < team.size)
			vs_plan_send(team, data, team.rank + span);
}

/* Down a binary tree, passing on one segment while the next comes in. */
static void bcast_in_segments(struct vs_team team, struct vs_data bytes, int root)
{
	int place = vs_wrap(team, team.rank - root);

	for (MPI_Count at = 0; at < bytes.count; at += SEGMENT) {
		struct vs_data segment = vs_slice(bytes, at, MIN(SEGMENT, bytes.count - at));

		if (place)
			vs_plan_receive(team, segment, root + (place - 1) / 2);
		vs_plan_wait(team);
		for (int child = 2 * place + 1; child <= 2 * place + 2 && child < team.size;
		     child++)
			vs_plan_send(team, segment, root + child);
	}
}

void vs_plan_bcast(struct vs_team team, struct vs_data data, int root)
{
	MPI_Count size = vs_size(data);
	struct vs_data bytes;

	if (team.size <= 4 || size <= 2 * SEGMENT) {
		bcast_whole(team, data, root);
		return;
	}
	bytes = vs_bytes(vs_is_flat(data) ? vs_first_byte(data) : vs_scratch(team, (size_t)size, 1),
			 size);
	if (!vs_is_flat(data) && team.rank == root)
		vs_plan_copy(team, data, bytes);
	bcast_in_segments(team, bytes, root);
	if (!vs_is_flat(data) && team.rank != root)
		vs_plan_copy(team, bytes, data);
}

int vs_mpi_bcast(struct vs_request *request, const struct vs_side *side, int root,
		 struct vs_comm *comm)
{
	struct vs_team team = vs_plan(request, comm, VS_BCAST);
	int error = root == MPI_PROC_NULL ? MPI_SUCCESS : vs_check_side(side, 1);

	if (error || root == MPI_PROC_NULL)
		return error;
	if (root == MPI_ROOT) {
		vs_plan_send(team, vs_block(side, 0), 0);
		return MPI_SUCCESS;
	}
	if (comm->home && !team.rank)
		vs_plan_receive(team, vs_block(side, 0), root);
	vs_plan_bcast(vs_at_home(team), vs_block(side, 0), comm->home ? 0 : root);
	return MPI_SUCCESS;
}

/* A gather is a scatter with every message and copy turned around. */
struct flow {
	struct vs_team team;
	bool gathers;
	int root;
	const struct vs_side *all; /* the root's */
	struct vs_data own;
};

static void with_parent(const struct flow *flow, struct vs_data data, int peer)
{
	(flow->gathers ? vs_plan_send : vs_plan_receive)(flow->team, data, peer);
}

static void with_child(const struct flow *flow, struct vs_data data, int peer)
{
	(flow->gathers ? vs_plan_receive : vs_plan_send)(flow->team, data, peer);
}

static void copy(const struct flow *flow, struct vs_data at_leaf, struct vs_data at_root)
{
	vs_plan_copy(flow->team, flow->gathers ? at_leaf : at_root,
		     flow->gathers ? at_root : at_leaf);
}

/* `subtree` has the blocks of this place and all below it. */
static void flow_above(const struct flow *flow, struct vs_data subtree, int place, MPI_Count each)
{
	struct vs_team team = flow->team;

	vs_plan_wait(team);
	if (place)
		with_parent(flow, subtree, team.rank - reach(team, place));
	for (int i = 0; !place && i < team.size; i++)
		copy(flow, vs_slice(subtree, i * each, each),
		     vs_block(flow->all, vs_wrap(team, flow->root + i)));
}

static void flow_in_tree(const struct flow *flow, MPI_Count each)
{
	struct vs_team team = flow->team;
	int place = vs_wrap(team, team.rank - flow->root), span = reach(team, place);
	int members = MIN(span, team.size - place);
	struct vs_data subtree =
		vs_bytes(vs_scratch(team, (size_t)members, (size_t)each), members * each);

	if (!flow->gathers)
		flow_above(flow, subtree, place, each);
	copy(flow, flow->own, vs_slice(subtree, 0, each));
	while (span /= 2)
		if (span < members)
			with_child(flow,
				   vs_slice(subtree, span * each, MIN(span, members - span) * each),
				   team.rank + span);
	if (flow->gathers)
		flow_above(flow, subtree, place, each);
}

static void flow_directly(const struct flow *flow, bool is_root)
{
	struct vs_team team = flow->team;

	if (!is_root) {
		with_parent(flow, flow->own, flow->root);
		return;
	}
	if (flow->root != MPI_ROOT)
		copy(flow, flow->own, vs_block(flow->all, team.rank));
	for (int peer = 0; peer < team.size; peer++)
		if (peer != flow->root)
			with_child(flow, vs_block(flow->all, peer), peer);
}

static int plan_flow(struct flow flow, const struct vs_side *own)
{
	struct vs_team team = flow.team;
	bool is_inter = team.comm->home, is_root = flow.root == (is_inter ? MPI_ROOT : team.rank);
	bool has_own = !is_root || (!is_inter && own->at != MPI_IN_PLACE);
	MPI_Count each;
	int error;

	if (flow.root == MPI_PROC_NULL)
		return MPI_SUCCESS;
	error = (has_own ? vs_check_side(own, 1) : 0)
			?: is_root ? vs_check_side(flow.all, team.size)
				   : 0;
	if (!error && has_own && is_root)
		error = vs_check_apart(vs_block(own, 0), vs_block(flow.all, team.rank));
	if (error)
		return error;
	flow.own = vs_block(has_own ? own : flow.all, has_own || is_inter ? 0 : team.rank);
	each = vs_size(vs_block(is_root ? flow.all : own, 0));
	/* A tree would write the root's own block back into a buffer that is only to be read. */
	if (!has_own && !flow.gathers && each <= LONGEST_IN_TREE && !flow.all->counts.size)
		flow.own = vs_bytes(vs_scratch(team, (size_t)each, 1), each);
	if (is_inter || flow.all->counts.size || each > LONGEST_IN_TREE)
		flow_directly(&flow, is_root);
	else
		flow_in_tree(&flow, each);
	return MPI_SUCCESS;
}

int vs_mpi_gather(struct vs_request *request, const struct vs_side *out, const struct vs_side *in,
		  int root, struct vs_comm *comm)
{
	return plan_flow((struct flow){ vs_plan(request, comm, VS_GATHER), true, root, .all = in },
			 out);
}

int vs_mpi_scatter(struct vs_request *request, const struct vs_side *out, const struct vs_side *in,
		   int root, struct vs_comm *comm)
{
	return plan_flow(
		(struct flow){ vs_plan(request, comm, VS_SCATTER), false, root, .all = out }, in);
}
