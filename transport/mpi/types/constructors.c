/* The calls that make a datatype of blocks. */
#include "transport/mpi/library.h"

static void *append(void *list, int *used, const void *items, int count, size_t size)
{
	list = vs_resize(list, (size_t)*used + (size_t)count, size);
	if (count)
		memcpy((char *)list + (size_t)*used * size, items, (size_t)count * size);
	*used += count;
	return list;
}

void vs_note_ints(struct vs_type *type, const int *ints, int count)
{
	struct vs_recipe *recipe = &type->recipe;

	recipe->ints = append(recipe->ints, &recipe->int_count, ints, count, sizeof(*ints));
}

static void note_addresses(struct vs_type *type, const MPI_Aint *addresses, int count)
{
	struct vs_recipe *recipe = &type->recipe;

	recipe->addresses = append(recipe->addresses, &recipe->address_count, addresses, count,
				   sizeof(*addresses));
}

static void note_type(struct vs_type *type, struct vs_type *old)
{
	struct vs_recipe *recipe = &type->recipe;

	recipe->types = append(recipe->types, &recipe->type_count, &old, 1, sizeof(old));
	vs_hold(old);
}

int vs_finish_type(struct vs_type *type, int combiner, struct vs_type *old, MPI_Datatype *handle)
{
	if (old)
		note_type(type, old);
	type->recipe.combiner = combiner;
	*handle = vs_publish(&type->object, VS_TYPE);
	return MPI_SUCCESS;
}

static struct vs_type *new_items(MPI_Count count, struct vs_type *old)
{
	return vs_new_run((struct vs_run){ .count = 1, .length = count, .type = old });
}

int vs_mpi_type_contiguous(int count, struct vs_type *old, MPI_Datatype *handle)
{
	struct vs_type *type = new_items(count, old);

	vs_note_ints(type, &count, 1);
	return vs_finish_type(type, MPI_COMBINER_CONTIGUOUS, old, handle);
}

int vs_mpi_type_dup(struct vs_type *old, MPI_Datatype *handle)
{
	struct vs_type *type = new_items(1, old);
	int error = vs_copy_attributes(old->object.handle, old->attributes, &type->attributes);

	type->is_committed = old->is_committed;
	vs_finish_type(type, MPI_COMBINER_DUP, old, handle);
	if (error)
		vs_mpi_type_free(handle);
	return error;
}

int vs_mpi_type_create_resized(struct vs_type *old, MPI_Aint lb, MPI_Aint extent,
			       MPI_Datatype *handle)
{
	struct vs_type *type = vs_set_bounds(new_items(1, old), lb, extent);

	note_addresses(type, (MPI_Aint[]){ lb, extent }, 2);
	return vs_finish_type(type, MPI_COMBINER_RESIZED, old, handle);
}

int vs_mpi_type_vector(int count, int length, int stride, struct vs_type *old, MPI_Datatype *handle)
{
	struct vs_type *type =
		vs_new_run((struct vs_run){ 0, stride * vs_extent(old), count, length, old });

	vs_note_ints(type, (int[]){ count, length, stride }, 3);
	return vs_finish_type(type, MPI_COMBINER_VECTOR, old, handle);
}

int vs_mpi_type_create_hvector(int count, int length, MPI_Aint stride, struct vs_type *old,
			       MPI_Datatype *handle)
{
	struct vs_type *type = vs_new_run((struct vs_run){ 0, stride, count, length, old });

	vs_note_ints(type, (int[]){ count, length }, 2);
	note_addresses(type, &stride, 1);
	return vs_finish_type(type, MPI_COMBINER_HVECTOR, old, handle);
}

/* Of each pair of alternatives, one is given. */
struct listing {
	int combiner, count;
	const int *lengths, *length;
	const int *places;
	const MPI_Aint *offsets;
	const MPI_Datatype *types;
	struct vs_type *old;
};

static int read_block(const struct listing *list, int i, struct vs_run *run)
{
	if (!(list->lengths || list->length) || !(list->types || list->old) ||
	    !(list->offsets || (list->places && list->old)))
		return vs_check_given(NULL, "an array");
	*run = (struct vs_run){
		.offset = list->offsets ? list->offsets[i] : list->places[i] * vs_extent(list->old),
		.count = 1,
		.length = list->lengths ? list->lengths[i] : *list->length,
		.type = list->old ?: vs_type_of(list->types[i]),
	};
	if (run->length < 0)
		return vs_fail(MPI_ERR_ARG, "block %d has a negative length", i);
	return vs_check_found(run->type, MPI_ERR_TYPE, "a block's datatype");
}

static int make_listed(const struct listing *list, MPI_Datatype *handle)
{
	struct vs_run *runs = vs_new((size_t)list->count, sizeof(*runs));
	struct vs_type *type;

	for (int i = 0; i < list->count; i++) {
		int error = read_block(list, i, &runs[i]);

		if (error) {
			free(runs);
			return error;
		}
	}
	type = vs_new_type(runs, list->count);
	vs_note_ints(type, &list->count, 1);
	vs_note_ints(type, list->length ?: list->lengths, list->length ? 1 : list->count);
	if (list->places)
		vs_note_ints(type, list->places, list->count);
	else
		note_addresses(type, list->offsets, list->count);
	for (int i = 0; !list->old && i < list->count; i++)
		note_type(type, runs[i].type);
	return vs_finish_type(list->old ? type : vs_pad(type), list->combiner, list->old, handle);
}

#define LISTED(combiner, ...) \
	make_listed(&(struct listing){ MPI_COMBINER_##combiner, count, __VA_ARGS__ }, handle)

int vs_mpi_type_indexed(int count, const int *lengths, const int *places, struct vs_type *old,
			MPI_Datatype *handle)
{
	return LISTED(INDEXED, .lengths = lengths, .places = places, .old = old);
}

int vs_mpi_type_create_hindexed(int count, const int *lengths, const MPI_Aint *offsets,
				struct vs_type *old, MPI_Datatype *handle)
{
	return LISTED(HINDEXED, .lengths = lengths, .offsets = offsets, .old = old);
}

int vs_mpi_type_create_indexed_block(int count, int length, const int *places, struct vs_type *old,
				     MPI_Datatype *handle)
{
	return LISTED(INDEXED_BLOCK, .length = &length, .places = places, .old = old);
}

int vs_mpi_type_create_hindexed_block(int count, int length, const MPI_Aint *offsets,
				      struct vs_type *old, MPI_Datatype *handle)
{
	return LISTED(HINDEXED_BLOCK, .length = &length, .offsets = offsets, .old = old);
}

int vs_mpi_type_create_struct(int count, const int *lengths, const MPI_Aint *offsets,
			      const MPI_Datatype *types, MPI_Datatype *handle)
{
	return LISTED(STRUCT, .lengths = lengths, .offsets = offsets, .types = types);
}
