/* Grids, graphs and their neighbours. */
#include "tests/mpi/jobs/calls/calls.h"

static void check_dims(void)
{
	static const int evenest[][3] = {
		{ 1, 1, 1 }, { 7, 1, 1 }, { 3, 2, 2 }, { 4, 4, 4 }, { 21, 16, 15 }, { 26, 16, 15 },
	};
	int given[3] = { 0, 5, 0 };

	for (int i = 0; i < COUNT(evenest); i++) {
		int dims[3] = { 0 };

		MPI_Dims_create(evenest[i][0] * evenest[i][1] * evenest[i][2], 3, dims);
		CHECK(!memcmp(dims, evenest[i], sizeof(dims)));
	}
	MPI_Dims_create(60, 3, given);
	CHECK(given[0] == 4 && given[1] == 5 && given[2] == 3);
}

static void check_line(int rank, int size)
{
	int neighbors[2] = { -1, -1 };
	MPI_Comm line;

	MPI_Cart_create(WORLD, 1, &size, (int[]){ false }, false, &line);
	MPI_Neighbor_allgather(&rank, 1, MPI_INT, neighbors, 1, MPI_INT, line);
	CHECK(neighbors[0] == rank - 1 && neighbors[1] == (rank + 1 < size ? rank + 1 : -1));
	MPI_Comm_free(&line);
}

static void check_ring(int rank, int size)
{
	int right = (rank + 1) % size, heard = -1, kind;
	MPI_Comm ring;

	MPI_Dist_graph_create(WORLD, 1, &rank, (int[]){ 1 }, &right, (int[]){ 1 }, MPI_INFO_NULL,
			      false, &ring);
	MPI_Topo_test(ring, &kind);
	MPI_Neighbor_alltoall(&right, 1, MPI_INT, &heard, 1, MPI_INT, ring);
	CHECK(kind == MPI_DIST_GRAPH && heard == rank);
	MPI_Comm_free(&ring);
}

void check_topologies(void)
{
	check_dims();
	check_line(rank_in(WORLD), size_of(WORLD));
	check_ring(rank_in(WORLD), size_of(WORLD));
}
