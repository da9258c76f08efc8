// A rank lost particles after the root collected the counts. It is one's word against the other's.
// ranks: 4
// expect: collective-mismatch/size 0,2
#include "job.h"

int main(void)
{
	int mine[8] = { 0 }, all[32], counts[4], at[4] = { 0, 8, 16, 24 };

	start();
	int count = 4 + rank;

	MPI_Gather(&count, 1, MPI_INT, counts, 1, MPI_INT, 0, WORLD);
	if (rank == 2)
		count -= 2;
	MPI_Gatherv(mine, count, MPI_INT, all, counts, at, MPI_INT, 0, WORLD); /* CAUSE */
	return MPI_Finalize();
}
