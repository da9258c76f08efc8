// One of the four requests of a halo exchange has the tag of the other direction.
// ranks: 4
// expect: unmatched-message/tag 1,2
#include "job.h"

int main(void)
{
	enum { EAST = 1, WEST };
	int west, east;
	MPI_Request requests[4];
	MPI_Status statuses[4];

	start();
	int tag = rank == 2 ? WEST : EAST;

	MPI_Irecv(&west, 1, MPI_INT, left, tag, WORLD, &requests[0]); /* CAUSE */
	MPI_Irecv(&east, 1, MPI_INT, right, WEST, WORLD, &requests[1]);
	MPI_Isend(&rank, 1, MPI_INT, right, EAST, WORLD, &requests[2]);
	MPI_Isend(&rank, 1, MPI_INT, left, WEST, WORLD, &requests[3]);
	MPI_Waitall(4, requests, statuses);
	MPI_Barrier(WORLD);
	return MPI_Finalize();
}
