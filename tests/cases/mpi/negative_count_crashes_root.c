// A negative count crashes MPI_Reduce. That UCX found no RDMA device in MPI_Init is harmless.
// ranks: 2
// expect: mpi-error/argument any
// on: mpich bundled
#include "job.h"

int main(void)
{
	start();

	int first = 5, last = 4, mine = rank, total = 0;

	MPI_Reduce(&mine, &total, last - first, MPI_INT, MPI_MAX, 0, WORLD); /* CAUSE */

	return MPI_Finalize();
}
