// One rank expects half of what the root broadcasts.
// ranks: 4
// expect: collective-mismatch/size 1
#include "job.h"

int main(void)
{
	start();

	int table[200] = { 0 };

	MPI_Bcast(table, rank == 1 ? 100 : 200, MPI_INT, 0, WORLD); /* CAUSE */
	MPI_Barrier(WORLD);

	return MPI_Finalize();
}
