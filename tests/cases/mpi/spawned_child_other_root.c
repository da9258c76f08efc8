// On the merged communicator, one child names itself as the root.
// ranks: 2
// spawns: 2
// on: openmpi bundled
// expect: collective-mismatch/root 3
#include "spawning.h"

int main(int argc, char **argv)
{
	MPI_Comm other = start_family(argv[0]), all;
	int value = 0;

	MPI_Intercomm_merge(other, is_child, &all);
	MPI_Bcast(&value, 1, MPI_INT, is_child && rank == 1 ? 3 : 0, all); /* CAUSE */
	MPI_Barrier(all);
	MPI_Comm_free(&all);
	MPI_Comm_disconnect(&other);
	return MPI_Finalize();
}
