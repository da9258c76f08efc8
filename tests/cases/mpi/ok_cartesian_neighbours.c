// A grid with open edges: shifts to MPI_PROC_NULL, a neighbour collective and rows of its own.
// ranks: 4
// expect: healthy
#include "job.h"

int main(void)
{
	int dims[2] = { 2, 2 }, periodic[2] = { 0, 0 }, keep[2] = { 0, 1 }, around[4], up, down, in;
	MPI_Comm grid, row;

	start();
	MPI_Cart_create(WORLD, 2, dims, periodic, 1, &grid);
	MPI_Cart_shift(grid, 0, 1, &up, &down);
	MPI_Send(&rank, 1, MPI_INT, down, 0, grid);
	MPI_Recv(&in, 1, MPI_INT, up, 0, grid, IGNORE);
	MPI_Neighbor_allgather(&rank, 1, MPI_INT, around, 1, MPI_INT, grid);
	MPI_Cart_sub(grid, keep, &row);
	MPI_Bcast(around, up == MPI_PROC_NULL ? 1 : 4, MPI_INT, 0, row);
	return MPI_Finalize();
}
