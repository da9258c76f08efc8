/*
 * Reductions and scans. All but the ring keep the order of the ranks, and for one number of ranks
 * and one length the grouping never changes, so neither does the rounding.
 */
#include "transport/mpi/library.h"

/* For each rank. From here on the ring, which moves each byte twice, is the faster. */
#define LONG_SHARE (32 * 1024L)

struct reduction {
	struct vs_team team;
	struct vs_op *op;
	struct vs_data in;
};

static void swap(struct vs_data *one, struct vs_data *other)
{
	struct vs_data was = *one;

	*one = *other;
	*other = was;
}

/* Up a binomial tree. Returns where the result is on `top`. */
static struct vs_data reduce_in_tree(const struct reduction *job, int top)
{
	struct vs_team team = job->team;
	struct vs_data sum = job->in, spares[2] = { 0 };
	int place = vs_wrap(team, team.rank - top), turn = 0;

	for (int span = 1; span < team.size && !(place & span); span *= 2, turn ^= 1) {
		if (place + span >= team.size)
			break;
		if (!spares[turn].type)
			spares[turn] = vs_scratch_like(team, sum);
		vs_plan_receive(team, spares[turn], team.rank + span);
		vs_plan_combine(team, job->op, sum, spares[turn]);
		sum = spares[turn];
	}
	if (place)
		vs_plan_send(team, sum, team.rank - (place & -place));
	return sum;
}

static bool suits_ring(const struct reduction *job)
{
	return job->op->is_commutative && job->in.count >= job->team.size &&
	       vs_size(job->in) >= LONG_SHARE * job->team.size;
}

/* By the side's counts, or without one evenly. */
static struct vs_data *cut(struct vs_team team, struct vs_data whole, const struct vs_side *side)
{
	struct vs_data *blocks = vs_scratch(team, (size_t)team.size, sizeof(*blocks));
	MPI_Count first = 0;

	for (int i = 0; i < team.size; first += blocks[i++].count)
		blocks[i] = vs_slice(whole, first,
				     side ? vs_count_of(side, i) : (whole.count + i) / team.size);
	return blocks;
}

/* Works in `work`, of which each rank ends up with its own block. Returns the blocks. */
static struct vs_data *reduce_in_ring(const struct reduction *job, struct vs_data work,
				      const struct vs_side *side)
{
	struct vs_team team = job->team;
	struct vs_data *blocks = cut(team, work, side), incoming = vs_slice(work, 0, 0);

	for (int i = 0; i < team.size; i++)
		incoming.count = MAX(incoming.count, blocks[i].count);
	incoming = vs_scratch_like(team, incoming);
	vs_plan_copy(team, job->in, work);
	for (int round = 1; round < team.size; round++) {
		struct vs_data next = blocks[vs_wrap(team, team.rank - round - 1)];

		vs_plan_receive(team, vs_slice(incoming, 0, next.count), team.rank - 1);
		vs_plan_send(team, blocks[vs_wrap(team, team.rank - round)], team.rank + 1);
		vs_plan_combine(team, job->op, incoming, next);
	}
	return blocks;
}

/* Partners exchange at distances 1, 2, 4. First, ranks pair off until a power of two is left. */
static void allreduce_by_doubling(const struct reduction *job, struct vs_data out)
{
	struct vs_team team = job->team;
	int players = 1 << (31 - __builtin_clz((unsigned)team.size)), pairs = team.size - players;
	bool is_paired = team.rank < 2 * pairs;
	int seat = is_paired ? team.rank / 2 : team.rank - pairs;
	struct vs_data sum = out, other;

	if (is_paired && !(team.rank % 2)) {
		vs_plan_send(team, job->in, team.rank + 1);
		vs_plan_wait(team);
		vs_plan_receive(team, out, team.rank + 1);
		return;
	}
	other = vs_scratch_like(team, out);
	vs_plan_copy(team, job->in, sum);
	if (is_paired) {
		vs_plan_receive(team, other, team.rank - 1);
		vs_plan_combine(team, job->op, other, sum);
	}
	for (int distance = 1; distance < players; distance *= 2) {
		int facing = seat ^ distance,
		    partner = facing < pairs ? 2 * facing + 1 : facing + pairs;

		vs_plan_receive(team, other, partner);
		vs_plan_send(team, sum, partner);
		if (facing > seat)
			swap(&sum, &other);
		vs_plan_combine(team, job->op, other, sum);
	}
	vs_plan_copy(team, sum, out);
	if (is_paired)
		vs_plan_send(team, out, team.rank - 1);
}

/* Each group gets the result of the other. */
static void allreduce_between(struct reduction job, struct vs_data out)
{
	struct vs_team across = job.team;
	struct vs_data sum;

	job.team = vs_at_home(across);
	sum = reduce_in_tree(&job, 0);
	if (!across.rank) {
		vs_plan_receive(across, out, 0);
		vs_plan_send(across, sum, 0);
	}
	vs_plan_bcast(job.team, out, 0);
}

void vs_plan_allreduce(struct vs_team team, struct vs_op *op, struct vs_data in, struct vs_data out)
{
	struct reduction job = { team, op, in };

	if (team.comm->home)
		allreduce_between(job, out);
	else if (suits_ring(&job))
		vs_plan_ring(team, reduce_in_ring(&job, out, NULL));
	else
		allreduce_by_doubling(&job, out);
}

/* `out` also gives the input's count and type. Its buffer is checked only if `has_out`. */
static int prepare(struct reduction *job, const void *in, struct vs_data out, bool has_out)
{
	int error;

	job->in = out;
	if (in != MPI_IN_PLACE || !has_out || job->team.comm->home)
		job->in.at = (char *)in;
	error = vs_check_op(job->op, out.type) ?: vs_check_buffer(job->in);
	if (error || !has_out)
		return error;
	return vs_check_buffer(out) ?: in == MPI_IN_PLACE ? 0 : vs_check_apart(job->in, out);
}

int vs_mpi_allreduce(struct vs_request *request, const void *in, struct vs_data out,
		     struct vs_op *op, struct vs_comm *comm)
{
	struct reduction job = { vs_plan(request, comm, VS_ALLREDUCE), .op = op };
	int error = prepare(&job, in, out, true);

	if (!error)
		vs_plan_allreduce(job.team, op, job.in, out);
	return error;
}

static void reduce_long(const struct reduction *job, struct vs_data out, int root)
{
	struct vs_team team = job->team;
	struct vs_data *blocks =
		reduce_in_ring(job, team.rank == root ? out : vs_scratch_like(team, out), NULL);

	if (team.rank != root)
		vs_plan_send(team, blocks[team.rank], root);
	for (int peer = 0; team.rank == root && peer < team.size; peer++)
		if (peer != root)
			vs_plan_receive(team, blocks[peer], peer);
}

int vs_mpi_reduce(struct vs_request *request, const void *in, struct vs_data out, struct vs_op *op,
		  int root, struct vs_comm *comm)
{
	struct vs_team team = vs_plan(request, comm, VS_REDUCE);
	struct reduction job = { vs_at_home(team), .op = op };
	bool is_root = !comm->home && team.rank == root;
	int top = op->is_commutative && !comm->home ? root : 0, error;
	struct vs_data sum;

	if (root == MPI_ROOT)
		vs_plan_receive(team, out, 0);
	if (root < 0)
		return root == MPI_ROOT ? vs_check_buffer(out) : MPI_SUCCESS;
	error = prepare(&job, in, out, is_root);
	if (error)
		return error;
	if (!comm->home && team.size > 2 && suits_ring(&job)) {
		reduce_long(&job, out, root);
		return MPI_SUCCESS;
	}
	sum = reduce_in_tree(&job, top);
	if (team.rank == top && is_root) {
		vs_plan_copy(team, sum, out);
	} else if (team.rank == top) {
		vs_plan_send(team, sum, root);
	} else if (is_root) {
		vs_plan_wait(team);
		vs_plan_receive(team, out, top);
	}
	return MPI_SUCCESS;
}

int vs_mpi_reduce_scatter(struct vs_request *request, const void *in, const struct vs_side *side,
			  struct vs_op *op, struct vs_comm *comm)
{
	struct vs_team team = vs_plan(request, comm, VS_REDUCE_SCATTER), home = vs_at_home(team);
	struct vs_data whole = { in == MPI_IN_PLACE ? side->at : (char *)in, 0, side->type }, own,
		       work;
	struct reduction job = { team, .op = op };
	int error = side->counts.size ? vs_check_given(side->counts.at, "recvcounts") : MPI_SUCCESS;

	for (int i = 0; i < home.size && !error; i++) {
		error = vs_check_count("a count", vs_count_of(side, i));
		whole.count += vs_count_of(side, i);
	}
	if (error)
		return error;
	own = (struct vs_data){ side->at, vs_count_of(side, team.rank), side->type };
	error = prepare(&job, whole.at, whole, false) ?: vs_check_buffer(own) ?: in == MPI_IN_PLACE ? 0 : vs_check_apart(whole, own);
	if (error)
		return error;
	work = vs_scratch_like(team, whole);
	if (!comm->home && suits_ring(&job))
		reduce_in_ring(&job, work, side);
	else
		vs_plan_allreduce(team, op, whole, work);
	vs_plan_copy(team, cut(home, work, side)[team.rank], own);
	return MPI_SUCCESS;
}

/* After the round of `distance`, `sum` covers twice that many ranks, up to our own. */
int vs_mpi_scan(struct vs_request *request, bool is_inclusive, const void *in, struct vs_data out,
		struct vs_op *op, struct vs_comm *comm)
{
	struct vs_team team = vs_plan(request, comm, is_inclusive ? VS_SCAN : VS_EXSCAN);
	struct reduction job = { team, .op = op };
	int error = comm->home ? vs_fail(MPI_ERR_COMM, "an intercommunicator has no scan")
			       : prepare(&job, in, out,
					 is_inclusive || team.rank || in == MPI_IN_PLACE);
	struct vs_data sum, earlier;

	if (error)
		return error;
	sum = is_inclusive ? out : vs_scratch_like(team, out);
	earlier = vs_scratch_like(team, out);
	vs_plan_copy(team, job.in, sum);
	for (int distance = 1; distance < team.size; distance *= 2) {
		if (team.rank + distance < team.size)
			vs_plan_send(team, sum, team.rank + distance);
		if (team.rank < distance)
			continue;
		vs_plan_receive(team, earlier, team.rank - distance);
		vs_plan_combine(team, op, earlier, sum);
		if (!is_inclusive && distance == 1)
			vs_plan_copy(team, earlier, out);
		else if (!is_inclusive)
			vs_plan_combine(team, op, earlier, out);
	}
	return MPI_SUCCESS;
}
