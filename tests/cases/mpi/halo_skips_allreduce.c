// Rank 1 skips one reduction and goes on to the next step's halo exchange.
// ranks: 3
// expect: collective-mismatch/skipped 1
#include "job.h"

int main(void)
{
	int x;

	start();
	for (int step = 0; step < 10; step++) {
		MPI_Sendrecv(&rank, 1, MPI_INT, (rank + 1) % size, 0, &x, 1, MPI_INT,
			     (rank + size - 1) % size, 0, WORLD, IGNORE);
		if (rank == 1 && step == 5)
			continue;
		MPI_Allreduce(&rank, &x, 1, MPI_INT, MPI_SUM, WORLD);
	}
	return MPI_Finalize();
}
