// Only the root calls MPI_Comm_spawn, while the other rank waits to hear from it.
// ranks: 2
// spawns: 1
// on: openmpi
// expect: deadlock/cycle 0,1
#include "job.h"

int main(int argc, char **argv)
{
	MPI_Comm other;
	int ready = 1;

	start();
	MPI_Comm_get_parent(&other);
	if (other == MPI_COMM_NULL && rank == 0) {
		MPI_Comm_spawn(*argv, NULL, 1, MPI_INFO_NULL, 0, WORLD, &other, NULL); /* CAUSE */
		MPI_Send(&ready, 1, MPI_INT, 1, 0, WORLD);
	} else if (other == MPI_COMM_NULL) {
		MPI_Recv(&ready, 1, MPI_INT, 0, 0, WORLD, IGNORE);
	}
	return MPI_Finalize();
}
