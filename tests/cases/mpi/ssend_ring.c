// Every rank sends synchronously to its right before it receives.
// ranks: 4
// expect: deadlock/cycle 0,1,2,3
#include "job.h"

int main(void)
{
	int in;

	start();
	MPI_Ssend(&rank, 1, MPI_INT, right, 0, WORLD); /* CAUSE */
	MPI_Recv(&in, 1, MPI_INT, left, 0, WORLD, IGNORE);
	return MPI_Finalize();
}
