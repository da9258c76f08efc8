// Each rank passes its own number as the root. Nobody waits, so the job may finish.
// ranks: 3
// expect: collective-mismatch/root 0,1,2
#include "job.h"

int main(void)
{
	int seed = 42;

	start();
	MPI_Bcast(&seed, 1, MPI_INT, rank, WORLD); /* CAUSE */
	return MPI_Finalize();
}
