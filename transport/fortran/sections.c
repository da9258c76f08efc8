/* Array sections, as gfortran describes them to a procedure with an assumed-rank argument. */
#include "transport/fortran/convert.h"

#include <stdlib.h>
#include <string.h>

struct descriptor {
	char *first;
	ptrdiff_t offset;
	size_t element;
	int version;
	signed char rank, type;
	short attribute;
	ptrdiff_t span; /* the bytes that a stride counts in */
	struct {
		ptrdiff_t stride, lower, upper;
	} dims[];
};

static ptrdiff_t extent(const struct descriptor *array, int dim)
{
	return array->dims[dim].upper - array->dims[dim].lower + 1;
}

static ptrdiff_t step(const struct descriptor *array, int dim)
{
	return array->dims[dim].stride * (array->span ?: (ptrdiff_t)array->element);
}

/* The size of a copy without gaps; or 0 if it has none. An assumed size has none either. */
static size_t gathered_size(const struct descriptor *array)
{
	ptrdiff_t bytes = (ptrdiff_t)array->element;
	bool has_gaps = false;

	for (int dim = 0; dim < array->rank; dim++) {
		if (extent(array, dim) <= 0)
			return 0;
		has_gaps |= extent(array, dim) > 1 && step(array, dim) != bytes;
		bytes *= extent(array, dim);
	}
	return has_gaps ? (size_t)bytes : 0;
}

static char *move(const struct descriptor *array, int dim, char *at, char *copy, bool to_copy)
{
	if (dim < 0) {
		memcpy(to_copy ? copy : at, to_copy ? at : copy, array->element);
		return copy + array->element;
	}
	for (ptrdiff_t i = 0; i < extent(array, dim); i++)
		copy = move(array, dim - 1, at + i * step(array, dim), copy, to_copy);
	return copy;
}

void *vs_first_element(const void *descriptor)
{
	return vs_buffer(((const struct descriptor *)descriptor)->first);
}

void *vs_gather(const void *descriptor, bool outlives)
{
	const struct descriptor *array = descriptor;
	size_t size = gathered_size(array);
	char *copy;

	if (!size)
		return vs_buffer(array->first);
	if (outlives)
		vs_give_up("a non-blocking call got an array section with gaps, and "
			   "MPI_SUBARRAYS_SUPPORTED is false");
	copy = malloc(size);
	if (!copy)
		vs_give_up("no memory for a copy of an array section");
	move(array, array->rank - 1, array->first, copy, true);
	return copy;
}

void vs_scatter(const void *descriptor, void *copy, bool was_written)
{
	const struct descriptor *array = descriptor;

	if (!gathered_size(array))
		return;
	if (was_written)
		move(array, array->rank - 1, array->first, copy, false);
	free(copy);
}
