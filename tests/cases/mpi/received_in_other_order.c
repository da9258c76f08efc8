// The second message is received first, which works only while the first is buffered.
// ranks: 3
// expect: deadlock/buffered 0,2
#include "job.h"

int main(void)
{
	int header = 0, body = 0;

	start();
	if (rank == 0) {
		MPI_Send(&header, 1, MPI_INT, 2, 1, WORLD); /* CAUSE */
		MPI_Send(&body, 1, MPI_INT, 2, 2, WORLD);
	} else if (rank == 2) {
		MPI_Recv(&body, 1, MPI_INT, 0, 2, WORLD, IGNORE); /* CAUSE */
		MPI_Recv(&header, 1, MPI_INT, 0, 1, WORLD, IGNORE);
	}
	return MPI_Finalize();
}
