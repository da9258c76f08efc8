// On a communicator in reverse order, one rank names the root by its world rank.
// ranks: 4
// expect: collective-mismatch/root 3
#include "job.h"

int main(void)
{
	MPI_Comm reversed;
	int sum;

	start();
	MPI_Comm_split(WORLD, 0, -rank, &reversed);
	int root = rank == 3 ? 3 : 0;

	MPI_Reduce(&rank, &sum, 1, MPI_INT, MPI_SUM, root, reversed); /* CAUSE */
	MPI_Barrier(WORLD);
	return MPI_Finalize();
}
