// Each rank would pass on a token from either neighbour, but none has one to begin with.
// ranks: 3
// expect: deadlock/cycle 0,1,2
#include "job.h"

int main(void)
{
	int tokens[2], which;
	MPI_Request requests[2];

	start();
	MPI_Irecv(&tokens[0], 1, MPI_INT, left, 0, WORLD, &requests[0]);  /* CAUSE */
	MPI_Irecv(&tokens[1], 1, MPI_INT, right, 0, WORLD, &requests[1]); /* CAUSE */
	MPI_Waitany(2, requests, &which, IGNORE);			  /* CAUSE */
	MPI_Send(&tokens[which], 1, MPI_INT, which ? left : right, 0, WORLD);
	return MPI_Finalize();
}
