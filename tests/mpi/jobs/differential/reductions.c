/* Reductions and scans, with operations whose results do not depend on the grouping. */
#include "tests/mpi/jobs/differential/differential.h"

/* x -> x * factor + offset. There is a gap, which no operation may touch. */
struct map {
	uint32_t factor, gap, offset;
};

struct operation {
	MPI_Op op;
	MPI_Datatype type;
};

static void compose(void *in, void *inout, int *count, MPI_Datatype *type)
{
	const struct map *first = in;
	struct map *second = inout;

	for (int i = 0; i < *count; i++) {
		second[i].offset += first[i].offset * second[i].factor;
		second[i].factor *= first[i].factor;
	}
}

static struct operation draw_operation(void)
{
	static struct operation own;
	const MPI_Op ops[] = { MPI_SUM, MPI_PROD, MPI_MAX, MPI_MIN, MPI_BAND, MPI_BOR, MPI_BXOR };
	const MPI_Datatype types[] = { MPI_UINT8_T, MPI_UNSIGNED_SHORT, MPI_UNSIGNED,
				       MPI_UNSIGNED_LONG };
	const struct operation others[] = { { MPI_MAX, MPI_DOUBLE },  { MPI_MIN, MPI_FLOAT },
					    { MPI_MAXLOC, MPI_2INT }, { MPI_MINLOC, MPI_2INT },
					    { MPI_LAND, MPI_INT8_T }, { MPI_LXOR, MPI_INT8_T } };
	int way = draw(3), op = draw(COUNT(ops));

	if (way == 0)
		return (struct operation){ ops[op], types[draw(COUNT(types))] };
	if (way == 1)
		return others[draw(COUNT(others))];
	if (!own.op) {
		MPI_Op_create(compose, false, &own.op);
		MPI_Type_vector(2, 1, 2, MPI_UINT32_T, &own.type);
		MPI_Type_commit(&own.type);
	}
	return own;
}

/* In place, only the rank's own block is defined afterwards. */
static void scatter_result(MPI_Comm comm, struct operation how, int most, bool in_place)
{
	struct buffer out = new_buffer(how.type, most * size_of(comm));
	struct buffer in = new_buffer(how.type, most * size_of(comm));
	void *from = in_place ? MPI_IN_PLACE : out.at;
	int counts[MAX_RANKS], own = most;
	MPI_Aint lb, extent;

	for (int i = 0; i < MAX_RANKS; i++)
		counts[i] = draw(most + 1);
	if (draw(2)) {
		COLLECTIVE(Reduce_scatter_block, Ireduce_scatter_block, from, in.at, most, how.type,
			   how.op, comm);
	} else {
		COLLECTIVE(Reduce_scatter, Ireduce_scatter, from, in.at, counts, how.type, how.op,
			   comm);
		own = counts[rank_in(comm)];
	}
	MPI_Type_get_extent(how.type, &lb, &extent);
	in.size = in_place ? (size_t)(own * extent) : in.size;
	note_buffer(in);
}

void reduce_data(MPI_Comm comm)
{
	struct operation how = draw_operation();
	int way = draw(6), root = draw(size_of(comm));
	int count = draw_count(how.type, way < 4 ? 1 : size_of(comm));
	struct buffer out = new_buffer(how.type, count), in = new_buffer(how.type, count);
	/* MPICH 4.0 crashes in a long MPI_Reduce in place, unless the root is 0. */
	bool in_place = !draw(3) && (way || !root), is_root = rank_in(comm) == root;
	void *from = in_place ? MPI_IN_PLACE : out.at;

	note("%d%s", count, in_place ? " in place" : "");
	if (way == 0)
		COLLECTIVE(Reduce, Ireduce, is_root ? from : out.at, in.at, count, how.type, how.op,
			   root, comm);
	else if (way == 1)
		COLLECTIVE(Allreduce, Iallreduce, from, in.at, count, how.type, how.op, comm);
	else if (way == 2)
		COLLECTIVE(Scan, Iscan, from, in.at, count, how.type, how.op, comm);
	else if (way == 3)
		COLLECTIVE(Exscan, Iexscan, from, in.at, count, how.type, how.op, comm);
	else
		scatter_result(comm, how, count, in_place);
	note_buffer(out);
	if (way == 0 ? is_root : way < 3 || (way == 3 && rank_in(comm)))
		note_buffer(in);
}
