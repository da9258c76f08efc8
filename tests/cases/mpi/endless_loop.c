// One rank's iteration never converges, and a pipeline backs up behind it.
// ranks: 3
// expect: rank-stalled/running 1
#include "job.h"

int main(void)
{
	volatile double error = 1;
	int value = 0;

	start();
	if (rank > 0)
		MPI_Recv(&value, 1, MPI_INT, left, 0, WORLD, IGNORE);
	while (rank == 1 && error > 1e-9)
		error = -error * -1;
	if (rank < size - 1)
		MPI_Send(&value, 1, MPI_INT, right, 0, WORLD);
	MPI_Barrier(WORLD);
	return MPI_Finalize();
}
