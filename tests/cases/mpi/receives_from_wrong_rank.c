// The receiver names the wrong source. That rank has nothing to do with it, and waits in a barrier:
// had it left for MPI_Finalize, that would be the finding.
// ranks: 3
// expect: unmatched-message/peer 0,2
#include "job.h"

int main(void)
{
	int value = 0;

	start();
	if (rank == 0)
		MPI_Ssend(&value, 1, MPI_INT, 2, 4, WORLD); /* CAUSE */
	if (rank == 2)
		MPI_Recv(&value, 1, MPI_INT, 1, 4, WORLD, IGNORE); /* CAUSE */
	MPI_Barrier(WORLD);
	return MPI_Finalize();
}
