// Rank 0 counts the bytes of a global array, where MPI wants its elements.
// ranks: 2
// expect: buffer-mismatch/size 0
#include "job.h"

double field[16], rest[1024];

int main(void)
{
	start();
	if (rank == 0)
		MPI_Send(field, sizeof(field), MPI_DOUBLE, 1, 0, WORLD); /* CAUSE */
	else
		MPI_Recv(rest, 1024, MPI_DOUBLE, 0, 0, WORLD, IGNORE);
	MPI_Finalize();
}
