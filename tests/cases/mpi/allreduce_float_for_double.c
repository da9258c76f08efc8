// One rank was built with single precision.
// ranks: 3
// expect: collective-mismatch/size 2
#include "job.h"

int main(void)
{
	double local[8] = { 0 }, total[8];

	start();
	let_others_go_first(2);
	MPI_Datatype real = rank == 2 ? MPI_FLOAT : MPI_DOUBLE;

	MPI_Allreduce(local, total, 8, real, MPI_SUM, WORLD); /* CAUSE */
	MPI_Barrier(WORLD);
	return MPI_Finalize();
}
