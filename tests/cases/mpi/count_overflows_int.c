// A size in bytes no longer fits an int and arrives as a negative count.
// ranks: 2
// expect: mpi-error/argument 0
#include "job.h"

int main(void)
{
	size_t bytes = (size_t)3 << 30;
	char field[8] = { 0 };

	start();
	if (rank == 0)
		MPI_Send(field, (int)bytes, MPI_BYTE, 1, 0, WORLD); /* CAUSE */
	else
		MPI_Probe(0, 0, WORLD, IGNORE);
	return MPI_Finalize();
}
