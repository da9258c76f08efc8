// Rank 0 wants a message before the barrier that rank 1 sends after it. Rank 2 stands by.
// ranks: 3
// expect: deadlock/cycle 0,1
#include "job.h"

int main(void)
{
	int value = 0;

	start();
	if (rank == 0)
		MPI_Recv(&value, 1, MPI_INT, 1, 0, WORLD, IGNORE); /* CAUSE */
	MPI_Barrier(WORLD);
	if (rank == 1)
		MPI_Send(&value, 1, MPI_INT, 0, 0, WORLD);
	return MPI_Finalize();
}
