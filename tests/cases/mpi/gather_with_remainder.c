// The last rank holds the remainder of the rows and gives them all to a plain MPI_Gather.
// ranks: 4
// expect: collective-mismatch/size 3
#include "job.h"

int main(void)
{
	int rows[8] = { 0 }, all[32];

	start();
	let_others_go_first(3);
	int count = 18 / size + (rank == size - 1 ? 18 % size : 0);

	MPI_Gather(rows, count, MPI_INT, all, 18 / size, MPI_INT, 0, WORLD); /* CAUSE */
	MPI_Barrier(WORLD);
	return MPI_Finalize();
}
