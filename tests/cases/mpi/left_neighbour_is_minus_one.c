// A ring forgets to wrap, so rank 0 sends to -1, which is MPICH's MPI_PROC_NULL.
// ranks: 3
// expect: unmatched-message/peer 0,2
// on: mpich bundled
#include "job.h"

int main(void)
{
	start();

	int token;
	MPI_Request request;

	MPI_Irecv(&token, 1, MPI_INT, (rank + 1) % 3, 4, WORLD, &request);
	MPI_Send(&rank, 1, MPI_INT, (rank - 1) % 3, 4, WORLD); /* CAUSE */
	MPI_Wait(&request, IGNORE);

	return MPI_Finalize();
}
