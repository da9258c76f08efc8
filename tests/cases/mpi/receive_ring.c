// Three ranks each receive before they send; two bystanders wait in a barrier.
// ranks: 5
// expect: deadlock/cycle 0,1,2
#include "job.h"

int main(void)
{
	start();

	int token = 0;

	if (rank < 3) {
		MPI_Recv(&token, 1, MPI_INT, (rank + 2) % 3, 0, WORLD, IGNORE); /* CAUSE */
		MPI_Send(&token, 1, MPI_INT, (rank + 1) % 3, 0, WORLD);
	}
	MPI_Barrier(WORLD);

	return MPI_Finalize();
}
