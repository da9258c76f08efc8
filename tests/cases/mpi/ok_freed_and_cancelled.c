// A send is freed instead of waited for, and a receive that nothing matches is cancelled.
// ranks: 2
// expect: healthy
#include "job.h"

int main(void)
{
	int in, stop;
	MPI_Request send, listener;

	start();
	MPI_Irecv(&stop, 1, MPI_INT, MPI_ANY_SOURCE, 99, WORLD, &listener);
	MPI_Isend(&rank, 1, MPI_INT, right, 0, WORLD, &send);
	MPI_Request_free(&send);
	MPI_Recv(&in, 1, MPI_INT, left, 0, WORLD, IGNORE);
	MPI_Barrier(WORLD);
	MPI_Cancel(&listener);
	MPI_Wait(&listener, IGNORE);
	return MPI_Finalize();
}
