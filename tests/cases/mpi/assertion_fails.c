// An assertion fails on the root before it scatters.
// ranks: 3
// expect: rank-died/abort 0
#include "job.h"

#include <assert.h>

int main(void)
{
	int shares[3] = { 0 }, share;

	start();
	if (rank == 0)
		assert(size % 2 == 0); /* CAUSE */
	MPI_Scatter(shares, 1, MPI_INT, &share, 1, MPI_INT, 0, WORLD);
	return MPI_Finalize();
}
