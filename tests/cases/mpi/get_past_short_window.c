// The last rank's share of a table is shorter, and its neighbour reads a whole one under a lock.
// ranks: 3
// expect: rma-access/out-of-range 1
// on: mpich openmpi bundled
#include "job.h"

int main(void)
{
	long *rows, copy[8];
	MPI_Win table;

	start();
	MPI_Win_allocate((rank == 2 ? 6 : 8) * sizeof(long), sizeof(long), MPI_INFO_NULL, WORLD,
			 &rows, &table);
	MPI_Win_lock(MPI_LOCK_SHARED, right, 0, table);
	MPI_Get(copy, 8, MPI_LONG, right, 0, 8, MPI_LONG, table); /* CAUSE */
	MPI_Win_unlock(right, table);
	MPI_Win_free(&table);
	return MPI_Finalize();
}
