// One child makes a last barrier, while all the others disconnect.
// ranks: 2
// spawns: 2
// on: openmpi bundled
// expect: collective-mismatch/operation 3
#include "spawning.h"

int main(int argc, char **argv)
{
	MPI_Comm other = start_family(argv[0]);

	if (is_child && rank == 1)
		MPI_Barrier(other); /* CAUSE */
	MPI_Comm_disconnect(&other);
	return MPI_Finalize();
}
