// A rank with no work returns 0 from main while the others still need it.
// ranks: 3
// expect: rank-died/exit 2
#include "job.h"

int main(void)
{
	int sum;

	start();
	if (rank == 2)
		return 0;
	MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, WORLD);
	return MPI_Finalize();
}
