// One rank stops itself to wait for a debugger that never comes.
// ranks: 3
// expect: rank-stalled/stopped 2
#include "job.h"

int main(void)
{
	start();
	MPI_Barrier(WORLD);
	if (rank == 2)
		raise(SIGSTOP);
	MPI_Barrier(WORLD);
	return MPI_Finalize();
}
