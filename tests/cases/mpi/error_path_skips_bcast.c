// The root takes an error path around MPI_Bcast and finalizes.
// ranks: 3
// expect: collective-mismatch/skipped 0
#include "job.h"

int main(void)
{
	start();

	int steps = 0;

	if (rank != 0 || access("no-such-input", R_OK) == 0)
		MPI_Bcast(&steps, 1, MPI_INT, 0, WORLD);

	return MPI_Finalize();
}
