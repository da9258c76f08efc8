/* Datatypes for a part of a many-dimensional array: subarrays and distributed arrays. */
#include "transport/mpi/library.h"

/* Of `size` items: blocks of `length`, `period` apart from `start` on; the last may be cut. */
struct dimension {
	MPI_Count size, start, length, period;
};

/* Takes over the reference to `item`. */
static struct vs_type *spread(struct vs_type *item, struct dimension dim)
{
	MPI_Count rest = MAX(dim.size - dim.start, 0), periods = rest / dim.period;
	MPI_Aint unit = vs_extent(item);
	struct vs_run *runs = vs_new(2, sizeof(*runs));
	struct vs_type *type;

	runs[0] = (struct vs_run){ dim.start * unit, dim.period * unit, periods, dim.length, item };
	runs[1] = (struct vs_run){ (dim.start + periods * dim.period) * unit, 0, 1,
				   MIN(rest % dim.period, dim.length), item };
	type = vs_set_bounds(vs_new_type(runs, 2), 0, dim.size * unit);
	type->counts_in_items = true;
	vs_release(item);
	return type;
}

/* Frees `dims`. */
static struct vs_type *new_array(struct dimension *dims, int ndims, int order, struct vs_type *old)
{
	struct vs_type *type = vs_hold(old);

	for (int i = 0; i < ndims; i++)
		type = spread(type, dims[order == MPI_ORDER_C ? ndims - 1 - i : i]);
	free(dims);
	return type;
}

static int check_array(int ndims, int order)
{
	if (ndims && (order == MPI_ORDER_C || order == MPI_ORDER_FORTRAN))
		return MPI_SUCCESS;
	return vs_fail(MPI_ERR_ARG, "an array needs a dimension, and MPI_ORDER_C or _FORTRAN");
}

static int misfit(struct dimension *dims, int i)
{
	free(dims);
	return vs_fail(MPI_ERR_ARG, "the part does not fit the array in dimension %d", i);
}

int vs_mpi_type_subarray(bool is_large, int ndims, struct vs_numbers sizes,
			 struct vs_numbers lengths, struct vs_numbers starts, int order,
			 struct vs_type *old, MPI_Datatype *handle)
{
	int error = check_array(ndims, order);
	struct dimension *dims;
	struct vs_type *type;

	if (error)
		return error;
	dims = vs_new((size_t)ndims, sizeof(*dims));
	for (int i = 0; i < ndims; i++) {
		struct dimension dim = { vs_nth(sizes, i), vs_nth(starts, i), vs_nth(lengths, i),
					 vs_nth(sizes, i) + 1 };

		if (dim.length < 0 || dim.start < 0 || dim.size < 0 ||
		    dim.start > dim.size - dim.length)
			return misfit(dims, i);
		dims[i] = dim;
	}
	type = new_array(dims, ndims, order, old);
	vs_note_ints(type, &ndims, 1);
	vs_note_counts(type, is_large, sizes, ndims);
	vs_note_counts(type, is_large, lengths, ndims);
	vs_note_counts(type, is_large, starts, ndims);
	vs_note_ints(type, &order, 1);
	return vs_finish_type(type, MPI_COMBINER_SUBARRAY, old, handle);
}

/* 0 if the arguments do not go together. */
static MPI_Count block_length(MPI_Count size, int distribution, int argument, int processes)
{
	bool is_default = argument == MPI_DISTRIBUTE_DFLT_DARG;

	if (size < 1 || processes < 1)
		return 0;
	if (distribution == MPI_DISTRIBUTE_CYCLIC)
		return is_default ? 1 : MAX(argument, 0);
	if (distribution == MPI_DISTRIBUTE_BLOCK)
		return is_default				? howmany(size, processes)
		       : (MPI_Count)argument * processes < size ? 0
								: argument;
	return distribution == MPI_DISTRIBUTE_NONE && processes == 1 ? size : 0;
}

int vs_mpi_type_darray(bool is_large, int size, int rank, int ndims, struct vs_numbers sizes,
		       const int *distributions, const int *arguments, const int *processes,
		       int order, struct vs_type *old, MPI_Datatype *handle)
{
	int error = check_array(ndims, order), below = size;
	struct dimension *dims;
	struct vs_type *type;

	if (error || rank < 0 || rank >= size)
		return error ?: vs_fail(MPI_ERR_RANK, "rank %d is not among %d", rank, size);
	dims = vs_new((size_t)ndims, sizeof(*dims));
	for (int i = 0; i < ndims; i++) {
		MPI_Count length = block_length(vs_nth(sizes, i), distributions[i], arguments[i],
						processes[i]);

		if (!length || below % processes[i])
			return misfit(dims, i);
		below /= processes[i];
		dims[i] =
			(struct dimension){ vs_nth(sizes, i), rank / below % processes[i] * length,
					    length, processes[i] * length };
	}
	type = new_array(dims, ndims, order, old);
	vs_note_ints(type, (int[]){ size, rank, ndims }, 3);
	vs_note_counts(type, is_large, sizes, ndims);
	vs_note_ints(type, distributions, ndims);
	vs_note_ints(type, arguments, ndims);
	vs_note_ints(type, processes, ndims);
	vs_note_ints(type, &order, 1);
	return vs_finish_type(type, MPI_COMBINER_DARRAY, old, handle);
}
