/* How a datatype was made, as the library tells it, in the same terms for every ABI. */
#ifndef VS_INTERPOSE_MPI_RECIPES_H
#define VS_INTERPOSE_MPI_RECIPES_H

#include "interpose/mpi/library.h"

enum vs_combiner {
	VS_BY_UNKNOWN,
	VS_BY_NAME,
	VS_BY_KIND, /* MPI_Type_create_f90_integer and its like */
	VS_BY_VALUE_INDEX,
	VS_BY_DUP, /* or resized */
	VS_BY_CONTIGUOUS,
	VS_BY_VECTOR,
	VS_BY_HVECTOR,
	VS_BY_INDEXED,
	VS_BY_HINDEXED,
	VS_BY_INDEXED_BLOCK,
	VS_BY_HINDEXED_BLOCK,
	VS_BY_STRUCT,
	VS_BY_SUBARRAY,
	VS_BY_DARRAY,
};

struct vs_recipe {
	enum vs_combiner combiner;
	int64_t ints, addresses, large_counts, type_count;
	/* Once it is read: the numbers among the constructor's arguments, in order; and its types.
	 */
	int64_t *numbers, number_count;
	void *types;
};

struct vs_array_constants {
	int fortran_order, cyclic, undistributed, default_block;
};

/* All but the arguments. The handle must be valid. */
struct vs_recipe vs_recipe_of(uintptr_t type);
/* Of one that is not VS_BY_NAME. If it succeeds, clear the recipe. */
bool vs_recipe_read(uintptr_t type, struct vs_recipe *recipe);
void vs_recipe_clear(struct vs_recipe *recipe);

/* Such a type is never freed. */
static inline bool vs_is_predefined(enum vs_combiner combiner)
{
	return combiner >= VS_BY_NAME && combiner <= VS_BY_VALUE_INDEX;
}

struct vs_array_constants vs_array_constants(void);

#endif
