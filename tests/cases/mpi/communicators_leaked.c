// A helper duplicates a communicator on every call and never frees it.
// ranks: 2
// expect: mpi-error/exhausted 1
#include "job.h"

static void write_record(void)
{
	MPI_Comm own;

	MPI_Comm_dup(MPI_COMM_SELF, &own); /* CAUSE */
}

int main(void)
{
	start();
	for (int record = 0; rank == 1 && record < 100000; record++)
		write_record();
	MPI_Barrier(WORLD);
	return MPI_Finalize();
}
