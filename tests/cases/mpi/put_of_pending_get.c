// Rank 0 passes on what it has asked for, before a fence has brought it.
// ranks: 2
// expect: buffer-reused 0
// on: mpich openmpi mpich-soft openmpi-soft bundled
#include "job.h"

int main(void)
{
	int *cells, value = 0;
	MPI_Win window;

	start();
	MPI_Win_allocate(2 * sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, &cells, &window);
	MPI_Win_fence(0, window);
	if (rank == 0) {
		MPI_Get(&value, 1, MPI_INT, 1, 0, 1, MPI_INT, window);
		MPI_Put(&value, 1, MPI_INT, 1, 1, 1, MPI_INT, window); /* CAUSE */
	}
	MPI_Win_fence(0, window);
	MPI_Win_free(&window);
	MPI_Finalize();
}
