// After a long healthy phase, two ranks disagree about a non-blocking reduction.
// ranks: 2
// expect: collective-mismatch/reduction 0,1
#include "job.h"

int main(void)
{
	int converged = 1, all;
	MPI_Request request;

	start();
	healthy_phase();
	MPI_Op op = rank ? MPI_LAND : MPI_LOR;

	MPI_Iallreduce(&converged, &all, 1, MPI_INT, op, WORLD, &request); /* CAUSE */
	MPI_Wait(&request, IGNORE);
	return MPI_Finalize();
}
