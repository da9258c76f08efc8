// One rank is killed outright; the launcher then kills the others.
// ranks: 4
// expect: rank-died/signal 2
#include "job.h"

int main(void)
{
	start();

	for (int step = 0, sum; step < 20; step++) {
		if (rank == 2 && step == 10) {
			usleep(200000);
			raise(SIGKILL);
		}
		MPI_Allreduce(&step, &sum, 1, MPI_INT, MPI_SUM, WORLD);
	}

	return MPI_Finalize();
}
