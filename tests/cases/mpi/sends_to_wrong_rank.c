// The sender's destination is off by one. The rank that gets the message never asks for it.
// ranks: 4
// expect: unmatched-message/peer 1,2
#include "job.h"

int main(void)
{
	int value = 0;

	start();
	if (rank == 1)
		MPI_Send(&value, 1, MPI_INT, right + 1, 4, WORLD); /* CAUSE */
	if (rank == 2)
		MPI_Recv(&value, 1, MPI_INT, left, 4, WORLD, IGNORE); /* CAUSE */
	MPI_Barrier(WORLD);
	return MPI_Finalize();
}
