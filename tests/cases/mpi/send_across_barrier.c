// A blocking send before a barrier is received only after it.
// ranks: 2
// expect: deadlock/buffered 0,1
#include "job.h"

int main(void)
{
	int value = 0;

	start();
	if (rank == 0)
		MPI_Send(&value, 1, MPI_INT, 1, 0, WORLD); /* CAUSE */
	MPI_Barrier(WORLD);
	if (rank == 1)
		MPI_Recv(&value, 1, MPI_INT, 0, 0, WORLD, IGNORE);
	return MPI_Finalize();
}
