// A receive buffer is shorter than the message.
// ranks: 2
// expect: message-truncated 0,1
#include "job.h"

int main(void)
{
	start();

	double cells[64] = { 0 };

	if (rank == 0)
		MPI_Send(cells, 64, MPI_DOUBLE, 1, 0, WORLD);
	else
		MPI_Recv(cells, 32, MPI_DOUBLE, 0, 0, WORLD, IGNORE); /* CAUSE */
	MPI_Barrier(WORLD);

	return MPI_Finalize();
}
