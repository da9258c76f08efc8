#include "interpose/mpi/recipes.h"

#include "interpose/mpi/ask.h"

#include <stdlib.h>

#define FIRST_STANDARD_COMBINER 101

static enum vs_combiner translate(int combiner)
{
	/* MPICH counts from 1 and Open MPI from 0. Both keep the three _INTEGER forms of MPI-1. */
	static const uint8_t native[] = {
		VS_BY_NAME,	VS_BY_DUP,	     VS_BY_CONTIGUOUS,	   VS_BY_VECTOR,
		VS_BY_HVECTOR,	VS_BY_HVECTOR,	     VS_BY_INDEXED,	   VS_BY_HINDEXED,
		VS_BY_HINDEXED, VS_BY_INDEXED_BLOCK, VS_BY_STRUCT,	   VS_BY_STRUCT,
		VS_BY_SUBARRAY, VS_BY_DARRAY,	     VS_BY_KIND,	   VS_BY_KIND,
		VS_BY_KIND,	VS_BY_DUP,	     VS_BY_HINDEXED_BLOCK, VS_BY_VALUE_INDEX,
	};
	static const uint8_t standard[] = {
		VS_BY_NAME,	      VS_BY_DUP,     VS_BY_CONTIGUOUS, VS_BY_VECTOR,
		VS_BY_HVECTOR,	      VS_BY_INDEXED, VS_BY_HINDEXED,   VS_BY_INDEXED_BLOCK,
		VS_BY_HINDEXED_BLOCK, VS_BY_STRUCT,  VS_BY_SUBARRAY,   VS_BY_DARRAY,
		VS_BY_KIND,	      VS_BY_KIND,    VS_BY_KIND,       VS_BY_DUP,
		VS_BY_VALUE_INDEX,
	};
	unsigned at = (unsigned)combiner;

	if (vs_abi.name == VS_ABI_STANDARD) {
		at -= FIRST_STANDARD_COMBINER;
		return at < VS_COUNT(standard) ? standard[at] : VS_BY_UNKNOWN;
	}
	at -= vs_abi.name == VS_ABI_MPICH;
	return at < VS_COUNT(native) ? native[at] : VS_BY_UNKNOWN;
}

struct vs_array_constants vs_array_constants(void)
{
	if (vs_abi.name == VS_ABI_MPICH)
		return (struct vs_array_constants){ 57, 122, 123, -49767 };
	if (vs_abi.name == VS_ABI_OPEN_MPI)
		return (struct vs_array_constants){ 1, 1, 2, -1 };
	return (struct vs_array_constants){ 15, 18, 16, 19 };
}

/* Where these exist, the plain forms fail on a type from a large-count constructor. */
static bool has_large_forms(void)
{
	enum { UNASKED, NO, YES };
	static _Atomic int answer;

	if (answer == UNASKED)
		answer = vs_find_next("PMPI_Type_get_envelope_c", NULL) ? YES : NO;
	return answer == YES;
}

struct vs_recipe vs_recipe_of(uintptr_t type)
{
	int ints = 0, addresses = 0, types = 0, combiner = 0;
	struct vs_recipe recipe = { 0 };
	bool is_told;

	if (has_large_forms()) {
		is_told = ASK(Type_get_envelope_c, type, AT(&recipe.ints), AT(&recipe.addresses),
			      AT(&recipe.large_counts), AT(&recipe.type_count), AT(&combiner));
	} else {
		is_told = ASK(Type_get_envelope, type, AT(&ints), AT(&addresses), AT(&types),
			      AT(&combiner));
		recipe = (struct vs_recipe){ .ints = ints,
					     .addresses = addresses,
					     .type_count = types };
	}
	recipe.combiner = is_told ? translate(combiner) : VS_BY_UNKNOWN;
	recipe.number_count = recipe.ints + recipe.addresses + recipe.large_counts;
	return recipe;
}

static bool get_contents(uintptr_t type, const struct vs_recipe *recipe, int *ints, int64_t *wide)
{
	if (has_large_forms())
		return ASK(Type_get_contents_c, type, (uintptr_t)recipe->ints,
			   (uintptr_t)recipe->addresses, (uintptr_t)recipe->large_counts,
			   (uintptr_t)recipe->type_count, AT(ints), AT(wide),
			   AT(wide + recipe->addresses), AT(recipe->types));
	return ASK(Type_get_contents, type, (uintptr_t)recipe->ints, (uintptr_t)recipe->addresses,
		   (uintptr_t)recipe->type_count, AT(ints), AT(wide), AT(recipe->types));
}

/* Addresses and large counts follow the integers, but for the sizes of an array. */
static int64_t ints_before_wide(const struct vs_recipe *recipe)
{
	int64_t before = recipe->combiner == VS_BY_SUBARRAY ? 1
			 : recipe->combiner == VS_BY_DARRAY ? 3
							    : recipe->ints;

	return before < recipe->ints ? before : recipe->ints;
}

bool vs_recipe_read(uintptr_t type, struct vs_recipe *recipe)
{
	int64_t before = ints_before_wide(recipe), wide = recipe->number_count - recipe->ints;
	int *ints = calloc((size_t)recipe->ints + 1, sizeof(*ints));
	bool is_read;

	recipe->numbers = calloc((size_t)recipe->number_count + 1, sizeof(*recipe->numbers));
	recipe->types = calloc((size_t)recipe->type_count + 1, sizeof(uintptr_t));
	is_read = ints && recipe->numbers && recipe->types &&
		  get_contents(type, recipe, ints, recipe->numbers + before);
	for (int64_t i = 0; is_read && i < recipe->ints; i++)
		recipe->numbers[i < before ? i : i + wide] = ints[i];
	free(ints);
	if (!is_read) {
		free(recipe->numbers);
		free(recipe->types);
	}
	return is_read;
}

void vs_recipe_clear(struct vs_recipe *recipe)
{
	for (int64_t i = 0; i < recipe->type_count; i++) {
		enum vs_combiner combiner =
			vs_recipe_of(vs_handle_at(recipe->types, (size_t)i)).combiner;

		if (combiner != VS_BY_UNKNOWN && !vs_is_predefined(combiner))
			ASK(Type_free, AT(recipe->types) + (size_t)i * vs_abi.handle_size);
	}
	free(recipe->numbers);
	free(recipe->types);
}
