// Across an intercommunicator the root is given in three ways, and ranks name the remote group.
// ranks: 4
// expect: healthy
#include "job.h"

int main(void)
{
	MPI_Comm half, bridge, merged;
	int value = 0, in;

	start();
	int side = rank % 2, local = rank / 2;

	MPI_Comm_split(WORLD, side, rank, &half);
	MPI_Intercomm_create(half, 0, WORLD, 1 - side, 99, &bridge);
	MPI_Bcast(&value, 1, MPI_INT, side ? 1 : local == 1 ? MPI_ROOT : MPI_PROC_NULL, bridge);
	MPI_Sendrecv(&rank, 1, MPI_INT, 1 - local, 0, &in, 1, MPI_INT, 1 - local, 0, bridge,
		     IGNORE);
	MPI_Allreduce(&rank, &in, 1, MPI_INT, MPI_SUM, bridge);
	MPI_Intercomm_merge(bridge, side, &merged);
	MPI_Barrier(merged);
	MPI_Comm_free(&merged);
	MPI_Comm_free(&bridge);
	MPI_Comm_free(&half);
	return MPI_Finalize();
}
