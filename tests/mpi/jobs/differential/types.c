/* Random datatypes. Their items never overlap and stay within their bounds, so all can receive. */
#include "tests/mpi/jobs/differential/differential.h"

enum { MAX_ITEMS = 4, MAX_TYPES = 256, ALIGNMENT = 8, SHORT_MESSAGE = 2000 };

static MPI_Datatype made[MAX_TYPES];
static int made_count;
static bool has_struct;

static MPI_Datatype keep(MPI_Datatype type)
{
	CHECK(made_count < MAX_TYPES);
	MPI_Type_commit(&type);
	return made[made_count++] = type;
}

void free_types(void)
{
	has_struct = false;
	while (made_count)
		MPI_Type_free(&made[--made_count]);
}

/* Room for one item at any multiple of it. */
static MPI_Aint slot_of(MPI_Datatype type)
{
	MPI_Aint lb, extent;

	MPI_Type_get_extent(type, &lb, &extent);
	return (extent + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static MPI_Datatype from_zero(MPI_Datatype type)
{
	MPI_Aint lb, extent;
	MPI_Datatype moved;

	MPI_Type_get_extent(type, &lb, &extent);
	MPI_Type_create_hindexed_block(1, 1, &(MPI_Aint){ -lb }, type, &moved);
	return keep(moved);
}

/* That many items of `old`, laid out in one of the ways there are. */
static MPI_Datatype arrange(MPI_Datatype old, int count)
{
	int places[MAX_ITEMS], ones[MAX_ITEMS], gap = 1 + draw(2), length = count % 2 ? 1 : 2;
	int order = draw(2) ? MPI_ORDER_C : MPI_ORDER_FORTRAN, way = draw(9);
	MPI_Aint offsets[MAX_ITEMS];
	MPI_Datatype type;

	shuffle(places, count);
	for (int i = 0; i < count; i++) {
		ones[i] = 1;
		places[i] *= gap;
		offsets[i] = places[i] * slot_of(old);
	}
	if (way == 0)
		MPI_Type_vector(count / length, length, length * gap, old, &type);
	else if (way == 1)
		MPI_Type_create_hvector(count, 1, -gap * slot_of(old), old, &type);
	else if (way == 2)
		MPI_Type_indexed(count, ones, places, old, &type);
	else if (way == 3)
		MPI_Type_create_indexed_block(count, 1, places, old, &type);
	else if (way == 4)
		MPI_Type_create_hindexed(count, ones, offsets, old, &type);
	else if (way == 5)
		MPI_Type_create_subarray(2, (int[]){ count + gap, 3 },
					 (int[]){ count / length, length }, (int[]){ gap, 1 },
					 order, from_zero(old), &type);
	else if (way == 6)
		MPI_Type_create_darray(2, gap - 1, 1, (int[]){ 2 * count },
				       (int[]){ MPI_DISTRIBUTE_CYCLIC }, &length, (int[]){ 2 },
				       order, from_zero(old), &type);
	else
		MPI_Type_contiguous(count, old, &type);
	return keep(type);
}

static MPI_Datatype draw_type(int depth);

static MPI_Datatype draw_struct(int depth)
{
	MPI_Datatype members[MAX_ITEMS], type, padded;
	int count = 1 + draw(MAX_ITEMS - 1), lengths[MAX_ITEMS];
	MPI_Aint offsets[MAX_ITEMS], end = 0;

	for (int i = 0; i < count; i++) {
		members[i] = from_zero(draw_type(depth));
		lengths[i] = 1 + draw(2);
		offsets[i] = end;
		end += lengths[i] * slot_of(members[i]);
	}
	has_struct = true;
	MPI_Type_create_struct(count, lengths, offsets, members, &type);
	MPI_Type_create_resized(keep(type), 0, end + ALIGNMENT * draw(2), &padded);
	return keep(padded);
}

static MPI_Datatype draw_type(int depth)
{
	const MPI_Datatype plain[] = { MPI_CHAR, MPI_SHORT, MPI_INT, MPI_DOUBLE, MPI_INT64_T };
	MPI_Datatype old;

	if (!depth || !draw(3))
		return plain[draw(COUNT(plain))];
	if (!draw(3))
		return draw_struct(depth - 1);
	old = draw_type(depth - 1);
	return arrange(old, 1 + draw(MAX_ITEMS));
}

static void note_type(MPI_Datatype type)
{
	MPI_Aint lb, extent, true_lb, true_extent;
	int size;

	MPI_Type_size(type, &size);
	MPI_Type_get_extent(type, &lb, &extent);
	MPI_Type_get_true_extent(type, &true_lb, &true_extent);
	note("(%d %ld+%ld %ld+%ld)", size, lb, extent, true_lb, true_extent);
}

struct types draw_types(void)
{
	MPI_Datatype item = draw_type(2);
	struct types types = { item, item };
	int count = draw(MAX_ITEMS + 1);

	if (count) {
		types.out = arrange(item, count);
		types.in = arrange(item, count);
	}
	note_type(types.out);
	note_type(types.in);
	return types;
}

int draw_count(MPI_Datatype type, int blocks)
{
	static const int limits[] = { 0, 64, 64, 1000, 1000, 20000, 20000, 300000, 3000000 };
	int size, limit = limits[draw(COUNT(limits))];

	/* MPICH 4.0 loses data where UCX cuts a message in the middle of a struct's member. */
	if (has_struct && limit > SHORT_MESSAGE)
		limit = SHORT_MESSAGE;
	MPI_Type_size(type, &size);
	return limit ? 1 + draw(limit / size / blocks + 1) : 0;
}
