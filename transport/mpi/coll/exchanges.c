/* The collectives in which all ranks send to all: barrier, allgather, alltoall, and to neighbours.
 */
#include "transport/mpi/library.h"

/* Up to these sizes, few rounds count for more than few copies. */
#define SHORT_ALLGATHER (256 * 1024L)
#define SHORT_ALLTOALL 256
#define FEW_RANKS 8

/* In round k a rank hears from the one 2^k behind it, and so at last from all. */
void vs_plan_barrier(struct vs_team team)
{
	static char token, heard;

	for (int distance = 1; distance < team.size; distance *= 2) {
		vs_plan_receive(team, vs_bytes(&heard, 1), team.rank - distance);
		vs_plan_send(team, vs_bytes(&token, 1), team.rank + distance);
		vs_plan_wait(team);
	}
}

int vs_mpi_barrier(struct vs_request *request, struct vs_comm *comm)
{
	vs_plan_barrier(vs_plan(request, comm->both ?: comm, VS_BARRIER));
	return MPI_SUCCESS;
}

void vs_plan_ring(struct vs_team team, const struct vs_data *blocks)
{
	for (int round = 0; round < team.size - 1; round++) {
		vs_plan_wait(team);
		vs_plan_receive(team, blocks[vs_wrap(team, team.rank - round - 1)], team.rank - 1);
		vs_plan_send(team, blocks[vs_wrap(team, team.rank - round)], team.rank + 1);
	}
}

/* Bruck's algorithm. `row` has the blocks from our own on, and doubles in each round. */
static void allgather_by_doubling(struct vs_team team, const struct vs_data *blocks,
				  MPI_Count total)
{
	MPI_Count *start = vs_scratch(team, (size_t)team.size + 1, sizeof(*start));
	struct vs_data row = vs_bytes(vs_scratch(team, (size_t)total, 1), total);

	start[0] = 0;
	for (int i = 0; i < team.size; i++)
		start[i + 1] = start[i] + vs_size(blocks[vs_wrap(team, team.rank + i)]);
	vs_plan_copy(team, blocks[team.rank], row);
	for (int held = 1; held < team.size; held *= 2) {
		int more = MIN(held, team.size - held);

		vs_plan_receive(team, vs_slice(row, start[held], start[held + more] - start[held]),
				team.rank + held);
		vs_plan_send(team, vs_slice(row, 0, start[more]), team.rank - held);
		vs_plan_wait(team);
	}
	for (int i = 1; i < team.size; i++)
		vs_plan_copy(team, vs_slice(row, start[i], start[i + 1] - start[i]),
			     blocks[vs_wrap(team, team.rank + i)]);
}

static struct vs_data *blocks_of(struct vs_team team, const struct vs_side *side)
{
	struct vs_data *blocks = vs_scratch(team, (size_t)team.size, sizeof(*blocks));

	for (int peer = 0; peer < team.size; peer++)
		blocks[peer] = vs_block(side, peer);
	return blocks;
}

static int check_sides(struct vs_team team, const struct vs_side *out, int blocks,
		       const struct vs_side *in)
{
	bool is_in_place = out->at == MPI_IN_PLACE && !team.comm->home;
	int error = vs_check_side(in, team.size) ?: is_in_place ? 0 : vs_check_side(out, blocks);

	if (error || is_in_place || team.comm->home)
		return error;
	return vs_check_apart(vs_block(out, team.rank % blocks), vs_block(in, team.rank));
}

int vs_mpi_allgather(struct vs_request *request, const struct vs_side *out,
		     const struct vs_side *in, struct vs_comm *comm)
{
	struct vs_team team = vs_plan(request, comm, VS_ALLGATHER);
	int error = check_sides(team, out, 1, in);
	struct vs_data *blocks;
	MPI_Count total = 0;

	if (error)
		return error;
	blocks = blocks_of(team, in);
	for (int peer = 0; comm->home && peer < team.size; peer++) {
		vs_plan_receive(team, blocks[peer], peer);
		vs_plan_send(team, vs_block(out, 0), peer);
	}
	if (comm->home)
		return MPI_SUCCESS;
	if (out->at != MPI_IN_PLACE)
		vs_plan_copy(team, vs_block(out, 0), blocks[team.rank]);
	for (int peer = 0; peer < team.size; peer++)
		total += vs_size(blocks[peer]);
	if (total <= SHORT_ALLGATHER && team.size > 2)
		allgather_by_doubling(team, blocks, total);
	else
		vs_plan_ring(team, blocks);
	return MPI_SUCCESS;
}

/* The blocks of `row` whose numbers have that bit. The caller releases its type. */
static struct vs_data blocks_with_bit(struct vs_data row, MPI_Count each, int bit)
{
	MPI_Count length = bit * each, periods = row.count / (2 * length);
	struct vs_run *runs = vs_new(2, sizeof(*runs));

	runs[0] = (struct vs_run){ length, 2 * length, periods, length, row.type };
	runs[1] = (struct vs_run){ (2 * periods + 1) * length, 0, 1,
				   MAX(row.count % (2 * length) - length, 0), row.type };
	return (struct vs_data){ row.at, 1, vs_new_type(runs, 2) };
}

/* Bruck's algorithm. Block i of `row` has i ranks to go, and travels by the bits of i. */
static void alltoall_by_bits(struct vs_team team, const struct vs_data *out,
			     const struct vs_data *in)
{
	MPI_Count each = vs_size(in[0]), total = each * team.size;
	struct vs_data row = vs_bytes(vs_scratch(team, (size_t)total, 1), total);
	char *parcel = vs_scratch(team, (size_t)total, 1);

	for (int i = 0; i < team.size; i++)
		vs_plan_copy(team, out[vs_wrap(team, team.rank + i)],
			     vs_slice(row, i * each, each));
	for (int bit = 1; bit < team.size; bit *= 2) {
		struct vs_data moving = blocks_with_bit(row, each, bit);

		vs_plan_copy(team, moving, vs_bytes(parcel, vs_size(moving)));
		vs_plan_receive(team, moving, team.rank - bit);
		vs_plan_send(team, vs_bytes(parcel, vs_size(moving)), team.rank + bit);
		vs_release(moving.type);
	}
	for (int i = 0; i < team.size; i++)
		vs_plan_copy(team, vs_slice(row, i * each, each), in[vs_wrap(team, team.rank - i)]);
}

/* The groups of an intercommunicator differ in size, so their rounds would not pair up. */
static void alltoall_in_pairs(struct vs_team team, const struct vs_data *out,
			      const struct vs_data *in)
{
	bool is_inter = team.comm->home;

	if (!is_inter)
		vs_plan_copy(team, out[team.rank], in[team.rank]);
	for (int distance = !is_inter; distance < team.size; distance++) {
		vs_plan_receive(team, in[vs_wrap(team, team.rank - distance)],
				team.rank - distance);
		vs_plan_send(team, out[vs_wrap(team, team.rank + distance)], team.rank + distance);
		if (!is_inter && !(distance % VS_PEERS_AT_ONCE))
			vs_plan_wait(team);
	}
}

static void set_aside(struct vs_team team, struct vs_data *block)
{
	struct vs_data copy =
		vs_bytes(vs_scratch(team, (size_t)vs_size(*block), 1), vs_size(*block));

	vs_plan_copy(team, *block, copy);
	*block = copy;
}

int vs_mpi_alltoall(struct vs_request *request, const struct vs_side *out, const struct vs_side *in,
		    struct vs_comm *comm)
{
	struct vs_team team = vs_plan(request, comm, VS_ALLTOALL);
	int error = check_sides(team, out, team.size, in);
	bool is_in_place = out->at == MPI_IN_PLACE && !comm->home;
	struct vs_data *sent, *received;
	MPI_Count each;

	if (error)
		return error;
	sent = blocks_of(team, is_in_place ? in : out);
	received = blocks_of(team, in);
	each = vs_size(vs_block(in, 0));
	if (!comm->home && !in->counts.size && team.size > FEW_RANKS && each &&
	    each <= SHORT_ALLTOALL) {
		alltoall_by_bits(team, sent, received);
		return MPI_SUCCESS;
	}
	for (int peer = 0; is_in_place && peer < team.size; peer++)
		set_aside(team, &sent[peer]);
	alltoall_in_pairs(team, sent, received);
	return MPI_SUCCESS;
}

int vs_mpi_neighbors(struct vs_request *request, bool is_personal, const struct vs_side *out,
		     const struct vs_side *in, struct vs_comm *comm)
{
	const struct vs_topology *topology = comm->topology;
	struct vs_team team = vs_plan(request, comm, VS_NEIGHBORS);
	int error;

	if (!topology)
		return vs_fail(MPI_ERR_TOPOLOGY, "the communicator has no topology");
	error = vs_check_side(in, topology->sources.count)
			?: vs_check_side(out, is_personal ? topology->targets.count : 1);
	/* On a ring of two, what goes left arrives from the right; so that receive comes first. */
	for (int n = 0; !error && n < topology->sources.count; n++) {
		int i = n ^ (topology->kind == MPI_CART);

		if (topology->sources.at[i] != MPI_PROC_NULL)
			vs_plan_receive(team, vs_block(in, i), topology->sources.at[i]);
	}
	for (int i = 0; !error && i < topology->targets.count; i++)
		if (topology->targets.at[i] != MPI_PROC_NULL)
			vs_plan_send(team, vs_block(out, is_personal ? i : 0),
				     topology->targets.at[i]);
	return error;
}
