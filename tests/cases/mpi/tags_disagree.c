// A receive polled with MPI_Test waits for another tag than the one sent.
// ranks: 3
// expect: unmatched-message/tag 1,2
#include "job.h"

int main(void)
{
	start();

	int halo = 0, done = 0;
	MPI_Request request;

	if (rank == 1)
		MPI_Ssend(&halo, 1, MPI_INT, 2, 17, WORLD);
	if (rank == 2) {
		MPI_Irecv(&halo, 1, MPI_INT, 1, 71, WORLD, &request); /* CAUSE */
		while (!done)
			MPI_Test(&request, &done, IGNORE);
	}
	MPI_Barrier(WORLD);

	return MPI_Finalize();
}
