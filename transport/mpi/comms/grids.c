/* Cartesian topologies. Ranks keep their order, and count through the last dimension first. */
#include "transport/mpi/library.h"

struct search {
	int count;
	int *tried, *best; /* descending; `best` starts out as zeros */
};

/* The smaller difference between the largest and the smallest; then the larger small factors. */
static bool is_more_even(const struct search *search)
{
	const int *tried = search->tried, *best = search->best;
	int last = search->count - 1;

	if (!*best || *tried - tried[last] != *best - best[last])
		return !*best || *tried - tried[last] < *best - best[last];
	while (last && tried[last] == best[last])
		last--;
	return tried[last] > best[last];
}

/* Tries every way to share `product` among the first `open` places, from the smallest factor up. */
static void factor(struct search *search, int product, int open, int least)
{
	if (open == 1) {
		*search->tried = product;
		if (is_more_even(search))
			memcpy(search->best, search->tried, (size_t)search->count * sizeof(int));
		return;
	}
	for (int next = least; next <= product / next; next++) {
		if (product % next)
			continue;
		search->tried[open - 1] = next;
		factor(search, product / next, open - 1, next);
	}
}

int vs_mpi_dims_create(int nodes, int ndims, int *dims)
{
	int *factors = vs_new(2 * (size_t)ndims, sizeof(*factors)), open = 0, rest = nodes;
	bool fits = nodes > 0;

	for (int i = 0; i < ndims && fits; i++) {
		fits = !dims[i] || (dims[i] > 0 && !(rest % dims[i]));
		rest /= MAX(dims[i], 1);
		open += !dims[i];
	}
	fits &= open || rest == 1;
	if (fits && open)
		factor(&(struct search){ open, factors + ndims, factors }, rest, open, 1);
	for (int i = 0, used = 0; i < ndims && fits; i++)
		dims[i] = dims[i] ?: factors[used++];
	free(factors);
	return fits ? MPI_SUCCESS
		    : vs_fail(MPI_ERR_DIMS, "%d ranks do not fill these dimensions", nodes);
}

static int stride_of(const struct vs_topology *grid, int dim)
{
	int stride = 1;

	while (++dim < grid->first.count)
		stride *= grid->first.at[dim];
	return stride;
}

static int coordinate(const struct vs_topology *grid, int rank, int dim)
{
	return rank / stride_of(grid, dim) % grid->first.at[dim];
}

static int shifted(const struct vs_topology *grid, int rank, int dim, long by)
{
	long from = coordinate(grid, rank, dim), size = grid->first.at[dim], to = from + by;

	if (!grid->second.at[dim] && (to < 0 || to >= size))
		return MPI_PROC_NULL;
	return rank + (int)((to % size + size) % size - from) * stride_of(grid, dim);
}

static void find_neighbors(struct vs_topology *grid, int rank)
{
	grid->sources = vs_copy_ints(NULL, 2 * grid->first.count);
	for (int i = 0; i < grid->sources.count; i++)
		grid->sources.at[i] = shifted(grid, rank, i / 2, i % 2 ? 1 : -1);
	grid->targets = vs_copy_ints(grid->sources.at, grid->sources.count);
}

int vs_mpi_cart_map(struct vs_comm *comm, int ndims, const int *dims, const int *periods, int *rank)
{
	long cells = 1;

	for (int i = 0; i < ndims; i++) {
		if (dims[i] < 1)
			return vs_fail(MPI_ERR_DIMS, "dimension %d has size %d", i, dims[i]);
		cells *= dims[i];
		if (cells > comm->group->size)
			return vs_fail(MPI_ERR_ARG, "the grid is larger than the %d ranks",
				       comm->group->size);
	}
	*rank = comm->rank < cells ? comm->rank : MPI_UNDEFINED;
	return MPI_SUCCESS;
}

int vs_mpi_cart_create(struct vs_comm *comm, int ndims, const int *dims, const int *periods,
		       int may_reorder, MPI_Comm *handle)
{
	int rank = 0, error = vs_mpi_cart_map(comm, ndims, dims, periods, &rank);
	struct vs_topology *grid =
		error ? NULL : vs_split_for(MPI_CART, comm, MIN(rank, 0), handle, &error);

	if (!grid) {
		*handle = MPI_COMM_NULL;
		return error;
	}
	grid->first = vs_copy_ints(dims, ndims);
	grid->second = vs_copy_ints(NULL, ndims);
	for (int i = 0; i < ndims; i++)
		grid->second.at[i] = !!periods[i];
	find_neighbors(grid, rank);
	return MPI_SUCCESS;
}

int vs_mpi_cart_sub(struct vs_comm *comm, const int *remains, MPI_Comm *handle)
{
	const struct vs_topology *whole = comm->topology;
	int error = vs_check_topology(comm, MPI_CART), color = 0, kept = 0;
	struct vs_topology *grid;

	for (int i = 0; !error && i < whole->first.count; i++)
		if (!remains[i])
			color = color * whole->first.at[i] + coordinate(whole, comm->rank, i);
	grid = error ? NULL : vs_split_for(MPI_CART, comm, color, handle, &error);
	if (!grid)
		return error;
	grid->first = vs_copy_ints(NULL, whole->first.count);
	grid->second = vs_copy_ints(NULL, whole->first.count);
	for (int i = 0; i < whole->first.count; i++) {
		grid->first.at[kept] = whole->first.at[i];
		grid->second.at[kept] = whole->second.at[i];
		kept += !!remains[i];
	}
	grid->first.count = grid->second.count = kept;
	find_neighbors(grid, vs_comm_of(*handle)->rank);
	return MPI_SUCCESS;
}

int vs_mpi_cartdim_get(struct vs_comm *comm, int *ndims)
{
	int error = vs_check_topology(comm, MPI_CART);

	if (!error)
		*ndims = comm->topology->first.count;
	return error;
}

int vs_mpi_cart_coords(struct vs_comm *comm, int rank, int room, int *coords)
{
	int error = vs_check_topology(comm, MPI_CART);

	if (!error && (rank < 0 || rank >= comm->group->size))
		return vs_fail(MPI_ERR_RANK, "rank %d is not in the grid", rank);
	for (int i = 0; !error && i < MIN(room, comm->topology->first.count); i++)
		coords[i] = coordinate(comm->topology, rank, i);
	return error;
}

int vs_mpi_cart_get(struct vs_comm *comm, int room, int *dims, int *periods, int *coords)
{
	int error = vs_mpi_cart_coords(comm, comm->rank, room, coords);

	if (!error) {
		vs_give_ints(dims, room, comm->topology->first);
		vs_give_ints(periods, room, comm->topology->second);
	}
	return error;
}

int vs_mpi_cart_rank(struct vs_comm *comm, const int *coords, int *rank)
{
	int error = vs_check_topology(comm, MPI_CART);

	*rank = 0;
	for (int i = 0; !error && i < comm->topology->first.count; i++) {
		*rank = shifted(comm->topology, *rank, i, coords[i]);
		if (*rank == MPI_PROC_NULL)
			error = vs_fail(MPI_ERR_ARG, "coordinate %d is outside dimension %d",
					coords[i], i);
	}
	return error;
}

int vs_mpi_cart_shift(struct vs_comm *comm, int dim, int by, int *source, int *dest)
{
	int error = vs_check_topology(comm, MPI_CART);

	if (error || dim < 0 || dim >= comm->topology->first.count)
		return error ?: vs_fail(MPI_ERR_DIMS, "the grid has no dimension %d", dim);
	*source = shifted(comm->topology, comm->rank, dim, -(long)by);
	*dest = shifted(comm->topology, comm->rank, dim, by);
	return MPI_SUCCESS;
}
