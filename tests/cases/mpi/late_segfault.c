// After a long healthy phase, one rank writes through a null pointer.
// ranks: 2
// expect: rank-died/signal 1
#include "job.h"

static int *volatile cells;

int main(void)
{
	start();
	healthy_phase();
	if (rank == 1)
		cells[0] = 1;
	MPI_Barrier(WORLD);
	return MPI_Finalize();
}
