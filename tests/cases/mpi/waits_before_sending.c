// On a sub-communicator, a helper waits for its receive before it sends. The even ranks stand by.
// ranks: 4
// expect: deadlock/cycle 1,3
#include "job.h"

static void exchange(int peer, MPI_Comm comm)
{
	int in;
	MPI_Request request;

	MPI_Irecv(&in, 1, MPI_INT, peer, 0, comm, &request); /* CAUSE */
	MPI_Wait(&request, IGNORE);			     /* CAUSE */
	MPI_Send(&rank, 1, MPI_INT, peer, 0, comm);
}

int main(void)
{
	MPI_Comm pair;

	start();
	MPI_Comm_split(WORLD, rank % 2, rank, &pair);
	if (rank % 2)
		exchange(1 - rank / 2, pair);
	MPI_Barrier(WORLD);
	return MPI_Finalize();
}
