/* Works out a type's size and bounds from its runs. */
#include "transport/mpi/library.h"

struct span {
	MPI_Aint low, high;
	bool has_low, has_high;
};

static void destroy(void *object)
{
	struct vs_type *type = object;

	for (MPI_Count i = 0; i < type->run_count; i++)
		vs_release(type->runs[i].type);
	for (MPI_Count i = 0; i < type->recipe.type_count; i++)
		vs_release(type->recipe.types[i]);
	free(type->recipe.ints);
	free(type->recipe.addresses);
	free(type->recipe.large);
	free(type->recipe.types);
	free(type->runs);
	free(type);
}

/* Widens `span` by what `one`, the span of a single item, comes to over the run. */
static void widen(struct span *span, const struct vs_run *run, struct span one)
{
	MPI_Aint blocks = (run->count - 1) * run->stride;
	MPI_Aint items = (run->length - 1) * vs_extent(run->type);
	MPI_Aint low = run->offset + one.low + MIN(blocks, 0) + MIN(items, 0);
	MPI_Aint high = run->offset + one.high + MAX(blocks, 0) + MAX(items, 0);

	if (one.has_low && (!span->has_low || low < span->low))
		span->low = low;
	if (one.has_high && (!span->has_high || high > span->high))
		span->high = high;
	span->has_low |= one.has_low;
	span->has_high |= one.has_high;
}

static void add_data(struct vs_type *type, const struct vs_run *run)
{
	const struct vs_type *part = run->type;
	struct vs_data block = { NULL, run->length, run->type };
	MPI_Aint start = run->offset + part->true_lb;

	if (!type->size) {
		type->true_lb = start;
		type->base = part->base;
	}
	type->is_unbroken &= vs_is_flat(block) && start == type->true_lb + type->size &&
			     (run->count == 1 || run->stride == vs_size(block));
	if (type->base != part->base)
		type->base = NULL;
	type->size += run->count * vs_size(block);
	type->elements += run->count * run->length * part->elements;
	type->alignment = MAX(type->alignment, part->alignment);
}

struct vs_type *vs_new_type(struct vs_run *runs, MPI_Count run_count)
{
	struct vs_type *type = VS_NEW(struct vs_type);
	struct span data = { 0 }, natural = { 0 }, set = { 0 };

	*type = (struct vs_type){ .object = { .references = 1, .destroy = destroy },
				  .alignment = 1,
				  .is_unbroken = true,
				  .run_count = run_count,
				  .runs = runs };
	for (const struct vs_run *run = runs; run < runs + run_count; run++) {
		const struct vs_type *part = vs_hold(run->type);
		bool has_data = part->size > 0;

		if (!run->count || !run->length)
			continue;
		widen(&data, run,
		      (struct span){ part->true_lb, part->true_ub, has_data, has_data });
		widen(&natural, run,
		      (struct span){ part->lb, part->ub, has_data || part->has_set_ub,
				     has_data || part->has_set_lb });
		widen(&set, run,
		      (struct span){ part->lb, part->ub, part->has_set_lb, part->has_set_ub });
		if (has_data)
			add_data(type, run);
	}
	type->true_lb = data.low;
	type->true_ub = data.high;
	type->has_set_lb = set.has_low;
	type->has_set_ub = set.has_high;
	type->lb = set.has_low ? set.low : natural.low;
	type->ub = set.has_high ? set.high : natural.high;
	return type;
}

struct vs_type *vs_new_run(struct vs_run run)
{
	struct vs_run *runs = VS_NEW(struct vs_run);

	*runs = run;
	return vs_new_type(runs, 1);
}

struct vs_type *vs_pad(struct vs_type *type)
{
	if (!type->has_set_lb && !type->has_set_ub)
		type->ub = type->lb + roundup(vs_extent(type), (MPI_Aint)type->alignment);
	return type;
}

struct vs_type *vs_set_bounds(struct vs_type *type, MPI_Aint lb, MPI_Aint extent)
{
	type->lb = lb;
	type->ub = lb + extent;
	type->has_set_lb = type->has_set_ub = type->sets_bounds = true;
	return type;
}
