/* The collectives that only move data. */
#include "tests/mpi/jobs/differential/differential.h"

#include <sys/param.h>

/* The blocks of a v-form: in any order, with gaps. */
struct layout {
	int counts[MAX_RANKS], displs[MAX_RANKS], total;
};

static void place(struct layout *layout, int blocks)
{
	int order[MAX_RANKS];

	shuffle(order, blocks);
	for (int i = 0; i < blocks; i++) {
		/* On one rank, MPICH 4.0's MPI_Allgatherv ignores the displacement. */
		layout->displs[order[i]] = layout->total + (blocks > 1 && draw(2));
		layout->total = layout->displs[order[i]] + layout->counts[order[i]];
	}
}

static void with_one_count(MPI_Comm comm, struct types types, int count, int root, bool in_place)
{
	struct buffer out = new_buffer(types.out, count * size_of(comm));
	struct buffer in = new_buffer(types.in, count * size_of(comm));
	bool is_root = rank_in(comm) == root;
	void *from = in_place ? MPI_IN_PLACE : out.at;
	int way = draw(5);

	if (way == 0)
		COLLECTIVE(Bcast, Ibcast, is_root ? out.at : in.at, count * size_of(comm),
			   is_root ? types.out : types.in, root, comm);
	else if (way == 1)
		COLLECTIVE(Gather, Igather, is_root ? from : out.at, count, types.out, in.at, count,
			   types.in, root, comm);
	else if (way == 2)
		COLLECTIVE(Scatter, Iscatter, out.at, count, types.out,
			   is_root && in_place ? MPI_IN_PLACE : in.at, count, types.in, root, comm);
	else if (way == 3)
		COLLECTIVE(Allgather, Iallgather, from, count, types.out, in.at, count, types.in,
			   comm);
	else
		COLLECTIVE(Alltoall, Ialltoall, from, count, types.out, in.at, count, types.in,
			   comm);
	note_buffer(out);
	note_buffer(in);
}

static void with_counts(MPI_Comm comm, struct types types, int most, int root, bool in_place)
{
	bool is_root = rank_in(comm) == root;
	struct layout all = { 0 };
	struct buffer out, in;
	int way = draw(3), own;

	for (int i = 0; i < size_of(comm); i++)
		all.counts[i] = draw(most + 1);
	place(&all, size_of(comm));
	own = all.counts[rank_in(comm)];
	out = new_buffer(types.out, all.total);
	in = new_buffer(types.in, all.total);
	if (way == 0)
		COLLECTIVE(Gatherv, Igatherv, is_root && in_place ? MPI_IN_PLACE : out.at, own,
			   types.out, in.at, all.counts, all.displs, types.in, root, comm);
	else if (way == 1)
		COLLECTIVE(Scatterv, Iscatterv, out.at, all.counts, all.displs, types.out,
			   is_root && in_place ? MPI_IN_PLACE : in.at, own, types.in, root, comm);
	else
		COLLECTIVE(Allgatherv, Iallgatherv, in_place ? MPI_IN_PLACE : out.at, own,
			   types.out, in.at, all.counts, all.displs, types.in, comm);
	note_buffer(out);
	note_buffer(in);
}

static void to_bytes(struct layout *layout, MPI_Datatype type, MPI_Datatype *types)
{
	MPI_Aint lb, extent;

	MPI_Type_get_extent(type, &lb, &extent);
	for (int i = 0; i < MAX_RANKS; i++) {
		layout->displs[i] *= (int)extent;
		types[i] = type;
	}
}

static void with_matrix(MPI_Comm comm, struct types types, int most, bool in_place)
{
	int matrix[MAX_RANKS][MAX_RANKS], own = rank_in(comm);
	MPI_Datatype out_types[MAX_RANKS], in_types[MAX_RANKS];
	struct layout sent = { 0 }, received = { 0 };
	struct buffer out, in;

	for (int i = 0; i < MAX_RANKS * MAX_RANKS; i++)
		matrix[i / MAX_RANKS][i % MAX_RANKS] = draw(most + 1);
	for (int i = 0; i < size_of(comm); i++) {
		sent.counts[i] = matrix[own][i];
		received.counts[i] = in_place ? matrix[MIN(i, own)][MAX(i, own)] : matrix[i][own];
	}
	place(&sent, size_of(comm));
	place(&received, size_of(comm));
	out = new_buffer(types.out, sent.total);
	in = new_buffer(types.in, received.total);
	if (draw(2)) {
		COLLECTIVE(Alltoallv, Ialltoallv, in_place ? MPI_IN_PLACE : out.at, sent.counts,
			   sent.displs, types.out, in.at, received.counts, received.displs,
			   types.in, comm);
	} else {
		to_bytes(&sent, types.out, out_types);
		to_bytes(&received, types.in, in_types);
		COLLECTIVE(Alltoallw, Ialltoallw, in_place ? MPI_IN_PLACE : out.at, sent.counts,
			   sent.displs, out_types, in.at, received.counts, received.displs,
			   in_types, comm);
	}
	note_buffer(in);
}

void move_data(MPI_Comm comm)
{
	struct types types = draw_types();
	int count = draw_count(types.out, size_of(comm)), root = draw(size_of(comm)),
	    way = draw(10);
	bool in_place = !draw(3);

	note("%d%s", count, in_place ? " in place" : "");
	if (way < 5)
		with_one_count(comm, types, count, root, in_place);
	else if (way < 8)
		with_counts(comm, types, count, root, in_place);
	else
		with_matrix(comm, types, count, in_place);
}

/* The root is the first rank of MPI_COMM_WORLD, or its last. */
static int root_across(MPI_Comm inter)
{
	int remote_size, is_last = draw(2), root = is_last ? size_of(WORLD) - 1 : 0;
	bool is_high = rank_in(inter) != rank_in(WORLD);

	MPI_Comm_remote_size(inter, &remote_size);
	if (is_high == is_last)
		return rank_in(WORLD) == root ? MPI_ROOT : MPI_PROC_NULL;
	return is_last ? remote_size - 1 : 0;
}

void cross_groups(MPI_Comm inter)
{
	struct types types = draw_types();
	int count = draw_count(types.out, size_of(WORLD)), root = root_across(inter), way = draw(5);
	struct buffer out = new_buffer(types.out, count * size_of(WORLD));
	struct buffer in = new_buffer(types.in, count * size_of(WORLD));

	/* No broadcast: MPICH 4.0's differs from run to run here. */
	if (way == 0)
		COLLECTIVE(Allgather, Iallgather, out.at, count, types.out, in.at, count, types.in,
			   inter);
	else if (way == 1)
		COLLECTIVE(Gather, Igather, out.at, count, types.out, in.at, count, types.in, root,
			   inter);
	else if (way == 2)
		COLLECTIVE(Scatter, Iscatter, out.at, count, types.out, in.at, count, types.in,
			   root, inter);
	else if (way == 3)
		COLLECTIVE(Alltoall, Ialltoall, out.at, count, types.out, in.at, count, types.in,
			   inter);
	else
		COLLECTIVE(Allreduce, Iallreduce, out.memory, in.memory, count, MPI_UINT8_T,
			   MPI_SUM, inter);
	note_buffer(in);
}
