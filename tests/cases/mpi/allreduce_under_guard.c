// A reduction sits inside a block that only rank 0 runs.
// ranks: 4
// expect: collective-mismatch/operation 0
#include "job.h"

int main(void)
{
	start();
	let_others_go_first(0);

	double residual = rank, worst;

	MPI_Barrier(WORLD);
	if (rank == 0)
		MPI_Allreduce(&residual, &worst, 1, MPI_DOUBLE, MPI_MAX, WORLD); /* CAUSE */
	MPI_Barrier(WORLD);

	return MPI_Finalize();
}
