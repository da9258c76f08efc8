// Tags count up with the steps, and pass MPI_TAG_UB.
// ranks: 2
// expect: mpi-error/argument 1
#include "job.h"

int main(void)
{
	int *bound, found, value = 0;

	start();
	MPI_Comm_get_attr(WORLD, MPI_TAG_UB, &bound, &found);
	for (unsigned step = 0; step < 4; step++) {
		int tag = (int)(*bound - 2U + step);

		if (rank == 1)
			MPI_Send(&value, 1, MPI_INT, 0, tag, WORLD); /* CAUSE */
		else
			MPI_Recv(&value, 1, MPI_INT, 1, MPI_ANY_TAG, WORLD, IGNORE);
	}
	return MPI_Finalize();
}
