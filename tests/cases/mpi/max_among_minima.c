// One rank takes the maximum of the time steps. The job finishes, with a wrong answer.
// ranks: 4
// expect: collective-mismatch/reduction 1
#include "job.h"

int main(void)
{
	double local = 0.1, step;

	start();
	MPI_Op op = rank == 1 ? MPI_MAX : MPI_MIN;

	MPI_Allreduce(&local, &step, 1, MPI_DOUBLE, op, WORLD); /* CAUSE */
	return MPI_Finalize();
}
