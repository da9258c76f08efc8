// One rank finds a bad value and calls MPI_Abort.
// ranks: 4
// expect: rank-died/abort 2
#include "job.h"

int main(void)
{
	start();
	for (int step = 0; step < 5; step++) {
		if (rank == 2 && step == 3)
			MPI_Abort(WORLD, 7); /* CAUSE */
		MPI_Barrier(WORLD);
	}
	return MPI_Finalize();
}
