// A wildcard receive of ints meets one worker's doubles.
// ranks: 4
// expect: message-truncated 0,3
#include "job.h"

int main(void)
{
	double result[4] = { 0 };

	start();
	if (rank > 0)
		MPI_Send(result, 4, rank == 3 ? MPI_DOUBLE : MPI_INT, 0, rank, WORLD);
	for (int i = 1; rank == 0 && i < size; i++) {
		int from = MPI_ANY_SOURCE;

		MPI_Recv(result, 4, MPI_INT, from, MPI_ANY_TAG, WORLD, IGNORE); /* CAUSE */
	}
	MPI_Barrier(WORLD);
	return MPI_Finalize();
}
