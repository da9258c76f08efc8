// Two ranks make the same two collective calls in opposite orders.
// ranks: 2
// expect: collective-mismatch/operation 0,1
#include "job.h"

int main(void)
{
	int steps = 100;

	start();
	if (rank == 0)
		MPI_Barrier(WORLD);		 /* CAUSE */
	MPI_Bcast(&steps, 1, MPI_INT, 0, WORLD); /* CAUSE */
	if (rank == 1)
		MPI_Barrier(WORLD);
	return MPI_Finalize();
}
