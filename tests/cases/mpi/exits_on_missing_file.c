// One rank calls exit() when it cannot open its input.
// ranks: 3
// expect: rank-died/exit 1
#include "job.h"

int main(void)
{
	start();
	if (rank == 1 && access("no-such-input", R_OK))
		exit(3); /* CAUSE */
	MPI_Barrier(WORLD);
	return MPI_Finalize();
}
