// Rank 1 waits for a tag that rank 0 never uses; rank 0 has gone on to a barrier.
// ranks: 2
// expect: unmatched-message/tag 0,1
#include "job.h"

int main(void)
{
	int x = 1, y = 0;

	start();

	int tag = rank == 1 ? 8 : 7;

	MPI_Sendrecv(&x, 1, MPI_INT, left, 7, &y, 1, MPI_INT, left, tag, WORLD, IGNORE); /* CAUSE */
	MPI_Barrier(WORLD);

	return MPI_Finalize();
}
