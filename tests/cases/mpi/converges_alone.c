// Each rank tests its own residual, so one leaves the loop a step early and finalizes.
// ranks: 4
// expect: collective-mismatch/skipped 2
#include "job.h"

int main(void)
{
	double total;

	start();
	for (int step = 0; step < 6; step++) {
		double residual = rank == 2 && step == 5 ? 0 : 1;

		if (residual < 1e-9)
			break;
		MPI_Allreduce(&residual, &total, 1, MPI_DOUBLE, MPI_SUM, WORLD);
	}
	return MPI_Finalize();
}
