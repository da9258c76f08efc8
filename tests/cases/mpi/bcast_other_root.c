// One rank names another root. Whether the job hangs depends on the MPI library.
// ranks: 4
// expect: collective-mismatch/root 2
#include "job.h"

int main(void)
{
	start();

	int steps = 100, total, root = rank == 2 ? 3 : 0;

	MPI_Bcast(&steps, 1, MPI_INT, root, WORLD); /* CAUSE */
	MPI_Reduce(&steps, &total, 1, MPI_INT, MPI_SUM, 0, WORLD);

	return MPI_Finalize();
}
