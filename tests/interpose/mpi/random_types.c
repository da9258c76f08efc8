/*
 * random_types COUNT: makes datatypes from a fixed seed, uses each once and frees it. For each it
 * prints a line: its size, and then for each byte that MPI_Pack takes, its offset and element size.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST = 3, MAX_SIZE = 1024, HALF = 1 << 15, CONSTRUCTORS = 12 };

/* `widths` has, for each byte in order, the size of the element that it is part of. */
struct made {
	MPI_Datatype type;
	int is_derived, size;
	unsigned char widths[MAX_SIZE];
};

struct arguments {
	int count, lengths[MOST], places[MOST];
	MPI_Aint offsets[MOST];
};

static int between(int low, int high)
{
	return low + (int)(random() % (high - low + 1));
}

static struct made predefined(void)
{
	const struct {
		MPI_Datatype type;
		int first, second;
	} all[] = { { MPI_CHAR, 1, 0 },	     { MPI_SHORT, 2, 0 }, { MPI_INT, 4, 0 },
		    { MPI_DOUBLE, 8, 0 },    { MPI_2INT, 4, 4 },  { MPI_SHORT_INT, 2, 4 },
		    { MPI_DOUBLE_INT, 8, 4 } };
	int which = between(0, sizeof(all) / sizeof(*all) - 1), first = all[which].first;
	struct made made = { .type = all[which].type, .size = first + all[which].second };

	for (int i = 0; i < made.size; i++)
		made.widths[i] = (unsigned char)(i < first ? first : all[which].second);
	return made;
}

static void release(struct made *made)
{
	if (made->is_derived)
		MPI_Type_free(&made->type);
}

static void append(struct made *made, const struct made *part, int bytes)
{
	for (int i = 0; i < bytes && made->size < MAX_SIZE; i++)
		made->widths[made->size++] = part->widths[i % part->size];
}

static void make_subarray(MPI_Datatype part, MPI_Datatype *made)
{
	int count = between(1, MOST), sizes[MOST], lengths[MOST], starts[MOST];

	for (int i = 0; i < count; i++) {
		sizes[i] = between(1, 4);
		lengths[i] = between(1, sizes[i]);
		starts[i] = between(0, sizes[i] - lengths[i]);
	}
	MPI_Type_create_subarray(count, sizes, lengths, starts,
				 between(0, 1) ? MPI_ORDER_C : MPI_ORDER_FORTRAN, part, made);
}

static void make_darray(MPI_Datatype part, MPI_Datatype *made)
{
	const int ways[] = { MPI_DISTRIBUTE_NONE, MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC };
	int count = between(1, 2), ranks = 1, sizes[2], how[2], blocks[2], grid[2];

	for (int i = 0; i < count; i++) {
		sizes[i] = between(6, 9);
		how[i] = ways[between(0, 2)];
		grid[i] = how[i] == MPI_DISTRIBUTE_NONE ? 1 : between(1, 3);
		blocks[i] = how[i] == MPI_DISTRIBUTE_CYCLIC && between(0, 1)
				    ? 2
				    : MPI_DISTRIBUTE_DFLT_DARG;
		ranks *= grid[i];
	}
	MPI_Type_create_darray(ranks, between(0, ranks - 1), count, sizes, how, blocks, grid,
			       between(0, 1) ? MPI_ORDER_C : MPI_ORDER_FORTRAN, part, made);
}

static void make_large(const struct arguments *with, MPI_Datatype part, MPI_Datatype *made)
{
#if MPI_VERSION >= 4 && defined(MPICH_NUMVERSION) && !defined(NO_LARGE_COUNTS)
	const MPI_Count sizes[] = { 3, 4 }, lengths[] = { 2, with->count }, starts[] = { 1, 1 };

	if (between(0, 1))
		MPI_Type_vector_c(with->count, with->lengths[0], with->places[0], part, made);
	else
		MPI_Type_create_subarray_c(2, sizes, lengths, starts, MPI_ORDER_C, part, made);
#else
	MPI_Type_dup(part, made);
#endif
}

static void construct(int how, const struct arguments *with, MPI_Datatype part, MPI_Datatype *made)
{
	int count = with->count, length = with->lengths[0];

	if (how == 0)
		MPI_Type_contiguous(count, part, made);
	else if (how == 1)
		MPI_Type_vector(count, length, with->places[0], part, made);
	else if (how == 2)
		MPI_Type_create_hvector(count, length, with->offsets[0], part, made);
	else if (how == 3)
		MPI_Type_indexed(count, with->lengths, with->places, part, made);
	else if (how == 4)
		MPI_Type_create_hindexed(count, with->lengths, with->offsets, part, made);
	else if (how == 5)
		MPI_Type_create_indexed_block(count, length, with->places, part, made);
	else if (how == 6)
		MPI_Type_create_hindexed_block(count, length, with->offsets, part, made);
	else if (how == 7)
		MPI_Type_create_resized(part, with->offsets[0], 8 * between(1, 8), made);
	else if (how == 8)
		make_subarray(part, made);
	else if (how == 9)
		make_darray(part, made);
	else
		make_large(with, part, made);
}

/* Open MPI takes a stride of -1 for the extent of the block. */
static struct arguments draw_arguments(void)
{
	struct arguments with = { .count = between(1, MOST) };

	for (int i = 0; i < MOST; i++) {
		with.lengths[i] = between(1, 2);
		with.places[i] = between(0, 3) ? between(2, 6) : between(-6, -2);
		with.offsets[i] = 8 * between(1, 12) * (between(0, 3) ? 1 : -1);
	}
	return with;
}

static struct made make(int depth)
{
	struct made made = { .is_derived = 1 }, parts[MOST];
	struct arguments with = draw_arguments();
	int how = between(0, CONSTRUCTORS), size;
	MPI_Datatype types[MOST];

	if (!depth)
		return predefined();
	if (how < CONSTRUCTORS - 1) {
		parts[0] = make(depth - 1);
		construct(how, &with, parts[0].type, &made.type);
		MPI_Type_size(made.type, &size);
		append(&made, &parts[0], size);
		release(&parts[0]);
		return made;
	}
	for (int i = 0; i < with.count; i++) {
		parts[i] = make(between(0, depth - 1));
		types[i] = parts[i].type;
		append(&made, &parts[i], with.lengths[i] * parts[i].size);
	}
	MPI_Type_create_struct(with.count, with.lengths, with.offsets, types, &made.type);
	for (int i = 0; i < with.count; i++)
		release(&parts[i]);
	return made;
}

/* Packs memory in which each byte holds half of its own offset. */
static void print_bytes(const struct made *made)
{
	static unsigned char halves[2][2 * HALF];
	unsigned char packed[2][MAX_SIZE];

	for (int i = 0; !halves[0][1] && i < 2 * HALF; i++)
		halves[1][i] = (unsigned char)(i >> 8);
	for (int i = 0; !halves[0][2 * HALF - 1] && i < 2 * HALF; i++)
		halves[0][i] = (unsigned char)i;
	for (int half = 0; half < 2; half++)
		MPI_Pack(halves[half] + HALF, 1, made->type, packed[half], MAX_SIZE, &(int){ 0 },
			 MPI_COMM_SELF);
	printf("%d", made->size);
	for (int i = 0; i < made->size; i++)
		printf(" %d %d", packed[0][i] + 256 * packed[1][i] - HALF, made->widths[i]);
	printf("\n");
}

int main(int argc, char **argv)
{
	MPI_Init(&argc, &argv);
	for (long left = strtol(argv[1], NULL, 10); left;) {
		struct made made = make(between(1, 3));
		MPI_Aint from, span;

		MPI_Type_commit(&made.type);
		MPI_Type_get_true_extent(made.type, &from, &span);
		if (made.size < MAX_SIZE && from > -HALF && from + span < HALF) {
			MPI_Send(&made, 1, made.type, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
			print_bytes(&made);
			left--;
		}
		release(&made);
	}
	MPI_Finalize();
	return 0;
}
