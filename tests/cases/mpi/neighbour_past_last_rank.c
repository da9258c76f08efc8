// The last rank of a pipeline sends to a rank that does not exist.
// ranks: 3
// expect: mpi-error/argument 2
#include "job.h"

int main(void)
{
	int value = 0;

	start();
	if (rank > 0)
		MPI_Recv(&value, 1, MPI_INT, rank - 1, 0, WORLD, IGNORE);
	MPI_Send(&value, 1, MPI_INT, rank + 1, 0, WORLD); /* CAUSE */
	MPI_Barrier(WORLD);
	return MPI_Finalize();
}
