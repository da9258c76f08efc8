// Both ranks send before they receive, and finish only because the message is small.
// ranks: 2
// expect: deadlock/buffered 0,1
#include "job.h"

int main(void)
{
	start();

	int in;

	MPI_Send(&rank, 1, MPI_INT, 1 - rank, 0, WORLD); /* CAUSE */
	MPI_Recv(&in, 1, MPI_INT, 1 - rank, 0, WORLD, IGNORE);

	return MPI_Finalize();
}
