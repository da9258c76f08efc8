// A message is sent on a duplicate and awaited on the world.
// ranks: 3
// expect: unmatched-message/communicator 1,2
#include "job.h"

int main(void)
{
	MPI_Comm coupler;
	int flux = 0;

	start();
	MPI_Comm_dup(WORLD, &coupler);
	if (rank == 1)
		MPI_Send(&flux, 1, MPI_INT, 2, 3, coupler); /* CAUSE */
	if (rank == 2)
		MPI_Recv(&flux, 1, MPI_INT, 1, 3, WORLD, IGNORE); /* CAUSE */
	MPI_Barrier(WORLD);
	return MPI_Finalize();
}
