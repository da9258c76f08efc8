// Both ranks make a blocking send before they wait, which is safe as the receives are posted.
// ranks: 2
// expect: healthy
#include "job.h"

int main(void)
{
	int in;
	MPI_Request request;

	start();
	MPI_Irecv(&in, 1, MPI_INT, left, 0, WORLD, &request);
	MPI_Send(&rank, 1, MPI_INT, right, 0, WORLD);
	MPI_Wait(&request, IGNORE);
	MPI_Irecv(&in, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &request);
	MPI_Barrier(WORLD);
	MPI_Rsend(&rank, 1, MPI_INT, right, 1, WORLD);
	MPI_Wait(&request, IGNORE);
	return MPI_Finalize();
}
