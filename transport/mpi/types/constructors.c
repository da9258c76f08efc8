/* The calls that make a datatype of blocks. */
#include "transport/mpi/library.h"

#define COUNTS(...) \
	(struct vs_numbers) \
	{ \
		(MPI_Count[]){ __VA_ARGS__ }, sizeof(MPI_Count) \
	}

/* Returns where the first of the new items goes. */
#define EXTEND(list, used, count) \
	((list) = vs_resize(list, (size_t)((used) += (count)), sizeof(*(list))), \
	 (list) + (used) - (count))

void vs_note_counts(struct vs_type *type, bool is_large, struct vs_numbers numbers, MPI_Count count)
{
	struct vs_recipe *recipe = &type->recipe;
	MPI_Count *large = is_large ? EXTEND(recipe->large, recipe->large_count, count) : NULL;
	int *ints = is_large ? NULL : EXTEND(recipe->ints, recipe->int_count, count);

	for (MPI_Count i = 0; i < count; i++)
		if (is_large)
			large[i] = vs_nth(numbers, i);
		else
			ints[i] = (int)vs_nth(numbers, i);
}

void vs_note_ints(struct vs_type *type, const int *ints, MPI_Count count)
{
	vs_note_counts(type, false, (struct vs_numbers)VS_NUMBERS(ints), count);
}

static void note_addresses(struct vs_type *type, bool is_large, struct vs_numbers numbers,
			   MPI_Count count)
{
	struct vs_recipe *recipe = &type->recipe;

	if (is_large)
		vs_note_counts(type, true, numbers, count);
	else if (count)
		memcpy(EXTEND(recipe->addresses, recipe->address_count, count), numbers.at,
		       (size_t)count * sizeof(MPI_Aint));
}

int vs_finish_type(struct vs_type *type, int combiner, struct vs_type *old, MPI_Datatype *handle)
{
	if (old)
		*EXTEND(type->recipe.types, type->recipe.type_count, 1) = vs_hold(old);
	type->recipe.combiner = combiner;
	*handle = vs_publish(&type->object, VS_TYPE);
	return MPI_SUCCESS;
}

static struct vs_type *new_items(MPI_Count count, struct vs_type *old)
{
	return vs_new_run((struct vs_run){ .count = 1, .length = count, .type = old });
}

int vs_mpi_type_contiguous(bool is_large, MPI_Count count, struct vs_type *old,
			   MPI_Datatype *handle)
{
	struct vs_type *type = new_items(count, old);

	vs_note_counts(type, is_large, COUNTS(count), 1);
	return vs_finish_type(type, MPI_COMBINER_CONTIGUOUS, old, handle);
}

int vs_mpi_type_dup(struct vs_type *old, MPI_Datatype *handle)
{
	struct vs_type *type = new_items(1, old);
	int error = vs_copy_attributes(&old->object, &type->object);

	type->is_committed = old->is_committed;
	vs_finish_type(type, MPI_COMBINER_DUP, old, handle);
	if (error)
		vs_mpi_type_free(handle);
	return error;
}

int vs_mpi_type_resized(bool is_large, struct vs_type *old, MPI_Aint lb, MPI_Aint extent,
			MPI_Datatype *handle)
{
	struct vs_type *type = vs_set_bounds(new_items(1, old), lb, extent);

	note_addresses(type, is_large, COUNTS(lb, extent), 2);
	return vs_finish_type(type, MPI_COMBINER_RESIZED, old, handle);
}

int vs_mpi_type_vector(bool is_large, MPI_Count count, MPI_Count length, MPI_Count stride,
		       struct vs_type *old, MPI_Datatype *handle)
{
	struct vs_type *type =
		vs_new_run((struct vs_run){ 0, stride * vs_extent(old), count, length, old });

	type->counts_in_items = true;
	vs_note_counts(type, is_large, COUNTS(count, length, stride), 3);
	return vs_finish_type(type, MPI_COMBINER_VECTOR, old, handle);
}

int vs_mpi_type_hvector(bool is_large, MPI_Count count, MPI_Count length, MPI_Aint stride,
			struct vs_type *old, MPI_Datatype *handle)
{
	struct vs_type *type = vs_new_run((struct vs_run){ 0, stride, count, length, old });

	vs_note_counts(type, is_large, COUNTS(count, length), 2);
	note_addresses(type, is_large, COUNTS(stride), 1);
	return vs_finish_type(type, MPI_COMBINER_HVECTOR, old, handle);
}

struct listing {
	bool is_large;
	int combiner;
	MPI_Count count;
	struct vs_numbers lengths, places;
	bool has_one_length;
	struct vs_type *old; /* or else `types` */
	const MPI_Datatype *types;
};

static bool counts_in_items(const struct listing *list)
{
	return list->combiner == MPI_COMBINER_INDEXED ||
	       list->combiner == MPI_COMBINER_INDEXED_BLOCK;
}

static int read_block(const struct listing *list, MPI_Count i, struct vs_run *run)
{
	if (!list->lengths.at || !list->places.at || !(list->types || list->old))
		return vs_check_given(NULL, "an array");
	*run = (struct vs_run){
		.offset = vs_nth(list->places, i) *
			  (list->old && counts_in_items(list) ? vs_extent(list->old) : 1),
		.count = 1,
		.length = vs_nth(list->lengths, list->has_one_length ? 0 : i),
		.type = list->old ?: vs_type_of(list->types[i]),
	};
	if (run->length < 0)
		return vs_fail(MPI_ERR_ARG, "block %ld has a negative length", i);
	return vs_check_found(run->type, MPI_ERR_TYPE, "a block's datatype");
}

static int make_listed(const struct listing *list, MPI_Datatype *handle)
{
	struct vs_run *runs = vs_new((size_t)list->count, sizeof(*runs));
	struct vs_type *type, **parts;

	for (MPI_Count i = 0; i < list->count; i++) {
		int error = read_block(list, i, &runs[i]);

		if (error) {
			free(runs);
			return error;
		}
	}
	type = vs_new_type(runs, list->count);
	type->counts_in_items = counts_in_items(list);
	vs_note_counts(type, list->is_large, COUNTS(list->count), 1);
	vs_note_counts(type, list->is_large, list->lengths, list->has_one_length ? 1 : list->count);
	(type->counts_in_items ? vs_note_counts : note_addresses)(type, list->is_large,
								  list->places, list->count);
	if (list->old)
		return vs_finish_type(type, list->combiner, list->old, handle);
	parts = EXTEND(type->recipe.types, type->recipe.type_count, list->count);
	for (MPI_Count i = 0; i < list->count; i++)
		parts[i] = vs_hold(runs[i].type);
	return vs_finish_type(vs_pad(type), list->combiner, NULL, handle);
}

int vs_mpi_type_indexed(bool is_large, int combiner, MPI_Count count, struct vs_numbers lengths,
			struct vs_numbers places, struct vs_type *old, MPI_Datatype *handle)
{
	return make_listed(
		&(struct listing){ is_large, combiner, count, lengths, places, .old = old },
		handle);
}

int vs_mpi_type_blocks(bool is_large, int combiner, MPI_Count count, MPI_Count length,
		       struct vs_numbers places, struct vs_type *old, MPI_Datatype *handle)
{
	return make_listed(&(struct listing){ is_large, combiner, count, COUNTS(length), places,
					      true, .old = old },
			   handle);
}

int vs_mpi_type_struct(bool is_large, MPI_Count count, struct vs_numbers lengths,
		       struct vs_numbers places, const MPI_Datatype *types, MPI_Datatype *handle)
{
	return make_listed(&(struct listing){ is_large, MPI_COMBINER_STRUCT, count, lengths, places,
					      .types = types },
			   handle);
}
