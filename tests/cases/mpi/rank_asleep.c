// One rank blocks outside MPI while the others wait in a reduction.
// ranks: 4
// expect: rank-stalled/sleeping 3
#include "job.h"

int main(void)
{
	start();

	for (int step = 0, sum; step < 20; step++) {
		if (rank == 3 && step == 10)
			sleep(600);
		MPI_Allreduce(&step, &sum, 1, MPI_INT, MPI_SUM, WORLD);
	}

	return MPI_Finalize();
}
