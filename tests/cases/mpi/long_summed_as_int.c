// All ranks sum a 64-bit counter as MPI_INT, which leaves out its upper half.
// ranks: 2
// expect: buffer-mismatch/type 0,1
#include "job.h"

int main(void)
{
	long cells = 3000000000, total = 0;

	start();
	MPI_Allreduce(&cells, &total, 1, MPI_INT, MPI_SUM, WORLD); /* CAUSE */
	MPI_Finalize();
}
