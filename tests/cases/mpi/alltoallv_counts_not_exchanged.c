// The program takes the traffic to be symmetric, and between two ranks it is not.
// ranks: 3
// expect: collective-mismatch/size 1,2
#include "job.h"

int main(void)
{
	int out[24] = { 0 }, in[24], sends[3] = { 2, 2, 2 }, takes[3] = { 2, 2, 2 };
	int at[3] = { 0, 8, 16 };

	start();
	if (rank == 1)
		sends[2] = 5;
	MPI_Alltoallv(out, sends, at, MPI_INT, in, takes, at, MPI_INT, WORLD); /* CAUSE */
	MPI_Barrier(WORLD);
	return MPI_Finalize();
}
