// One rank is late for a reduction and for MPI_Finalize, and the job then exits with 0.
// ranks: 3
// expect: healthy
#include "job.h"

int main(void)
{
	int sum;

	start();
	if (rank == 1)
		sleep(1);
	MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, WORLD);
	if (rank == 1)
		usleep(300000);
	return MPI_Finalize();
}
