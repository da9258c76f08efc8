// A parent waits for the result of a child that still waits for its task.
// ranks: 2
// spawns: 2
// on: openmpi bundled
// expect: deadlock/cycle 1,2
#include "spawning.h"

int main(int argc, char **argv)
{
	MPI_Comm other = start_family(argv[0]);
	int value = 0;

	if (rank == !is_child)
		MPI_Recv(&value, 1, MPI_INT, !rank, 0, other, IGNORE); /* CAUSE */
	MPI_Comm_disconnect(&other);
	return MPI_Finalize();
}
