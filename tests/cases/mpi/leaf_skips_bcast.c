// A rank that does not need the value skips the broadcast. The job finishes all the same.
// ranks: 4
// expect: collective-mismatch/skipped 3
#include "job.h"

int main(void)
{
	int verbose = 1;

	start();
	if (rank != 3)
		MPI_Bcast(&verbose, 1, MPI_INT, 0, WORLD);
	return MPI_Finalize();
}
