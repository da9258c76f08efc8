// A non-blocking collective does not match a blocking one.
// ranks: 3
// expect: collective-mismatch/operation 1
#include "job.h"

int main(void)
{
	int steps = 100;
	MPI_Request request;

	start();
	if (rank == 1) {
		MPI_Ibcast(&steps, 1, MPI_INT, 0, WORLD, &request); /* CAUSE */
		MPI_Wait(&request, IGNORE);
	} else {
		MPI_Bcast(&steps, 1, MPI_INT, 0, WORLD);
	}
	MPI_Barrier(WORLD);
	return MPI_Finalize();
}
