// A rank with no work skips MPI_Comm_split instead of passing MPI_UNDEFINED.
// ranks: 4
// expect: collective-mismatch/skipped 3
#include "job.h"

int main(void)
{
	MPI_Comm workers;

	start();
	if (rank < 3)
		MPI_Comm_split(WORLD, 0, rank, &workers);
	return MPI_Finalize();
}
