// One rank's halo is wider than its neighbour's buffer. The error comes out of MPI_Waitall.
// ranks: 3
// expect: message-truncated 1,2
#include "job.h"

int main(void)
{
	double out[16] = { 0 }, in[8];
	MPI_Request requests[2];
	MPI_Status statuses[2];

	start();
	int width = rank == 1 ? 16 : 8;

	MPI_Irecv(in, 8, MPI_DOUBLE, left, 0, WORLD, &requests[0]);	  /* CAUSE */
	MPI_Isend(out, width, MPI_DOUBLE, right, 0, WORLD, &requests[1]); /* CAUSE */
	MPI_Waitall(2, requests, statuses);
	MPI_Barrier(WORLD);
	return MPI_Finalize();
}
