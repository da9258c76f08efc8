// After MPI_Comm_accept and MPI_Comm_connect, each side waits for the other to speak first.
// ranks: 2
// spawns: 2
// on: openmpi bundled
// expect: deadlock/cycle 0,2
#include "spawning.h"

int main(int argc, char **argv)
{
	MPI_Comm other = start_family(argv[0]), line = connect_family(other);
	int value = 0;

	if (rank == 0) {
		MPI_Recv(&value, 1, MPI_INT, 0, 0, line, IGNORE); /* CAUSE */
		MPI_Send(&value, 1, MPI_INT, 0, 0, line);
	}
	MPI_Comm_disconnect(&line);
	MPI_Comm_disconnect(&other);
	return MPI_Finalize();
}
