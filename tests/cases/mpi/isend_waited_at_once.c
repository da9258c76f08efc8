// Waiting for MPI_Isend straight away makes it a blocking send, in a ring.
// ranks: 3
// expect: deadlock/buffered 0,1,2
#include "job.h"

int main(void)
{
	int in;
	MPI_Request request;

	start();
	MPI_Isend(&rank, 1, MPI_INT, right, 0, WORLD, &request); /* CAUSE */
	MPI_Wait(&request, IGNORE);				 /* CAUSE */
	MPI_Recv(&in, 1, MPI_INT, left, 0, WORLD, IGNORE);
	return MPI_Finalize();
}
