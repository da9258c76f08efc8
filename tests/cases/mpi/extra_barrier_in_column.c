// A barrier left from debugging, in a helper, on one of two columns. The other column is right.
// ranks: 6
// expect: collective-mismatch/operation 5
#include "job.h"

static void dump_state(MPI_Comm comm)
{
	MPI_Barrier(comm); /* CAUSE */
}

int main(void)
{
	MPI_Comm column;
	int sum;

	start();
	MPI_Comm_split(WORLD, rank % 2, rank, &column);
	if (rank == 5)
		dump_state(column);
	MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, column);
	MPI_Barrier(WORLD);
	return MPI_Finalize();
}
