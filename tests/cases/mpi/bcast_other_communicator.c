// One rank broadcasts on a duplicate of the communicator that the others use.
// ranks: 4
// expect: collective-mismatch/communicator 3
// follows: one-sided-collective
#include "job.h"

int main(void)
{
	start();

	MPI_Comm solver;
	int steps = 100;

	MPI_Comm_dup(WORLD, &solver);
	MPI_Bcast(&steps, 1, MPI_INT, 0, rank == 3 ? solver : WORLD); /* CAUSE */
	MPI_Barrier(WORLD);

	return MPI_Finalize();
}
