// A wildcard receive takes the message that the next receive names. Rank 2 did nothing wrong.
// ranks: 3
// expect: wildcard-race 0
#include "job.h"

int main(void)
{
	start();

	int result;

	if (rank == 0) {
		MPI_Recv(&result, 1, MPI_INT, MPI_ANY_SOURCE, 6, WORLD, IGNORE); /* CAUSE */
		MPI_Recv(&result, 1, MPI_INT, 1, 6, WORLD, IGNORE);
	} else {
		if (rank == 2)
			sleep(1);
		MPI_Send(&rank, 1, MPI_INT, 0, 6, WORLD);
	}

	return MPI_Finalize();
}
