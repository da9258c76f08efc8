// A rank reads back what it has put, with no flush between the two.
// ranks: 2
// expect: rma-access/conflict 1
// on: mpich openmpi bundled
#include "job.h"

int main(void)
{
	int *slot, seen;
	MPI_Win window;

	start();
	MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, &slot, &window);
	if (rank == 1) {
		MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
		MPI_Put(&rank, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
		MPI_Get(&seen, 1, MPI_INT, 0, 0, 1, MPI_INT, window); /* CAUSE */
		MPI_Win_unlock(0, window);
	}
	MPI_Win_free(&window);
	return MPI_Finalize();
}
