// Rank 1 leaves for MPI_Finalize, as Python does on an exception, while rank 0 gathers by hand,
// in rank order.
// ranks: 3
// expect: unmatched-message/absent 0,1
#include "job.h"

int main(void)
{
	int x;

	start();
	if (rank == 0)
		for (int from = 1; from < size; from++)
			MPI_Recv(&x, 1, MPI_INT, from, 3, WORLD, IGNORE);
	else if (rank != 1)
		MPI_Send(&rank, 1, MPI_INT, 0, 3, WORLD);
	return MPI_Finalize();
}
