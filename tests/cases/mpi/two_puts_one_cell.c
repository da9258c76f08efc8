// Ranks 1 and 2 put into the same cell between the same two fences.
// ranks: 3
// expect: rma-access/conflict 1,2
// on: mpich openmpi bundled
#include <mpi.h>

int main(int argc, char **argv)
{
	int rank;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);

	static int winner;
	MPI_Win window;

	MPI_Win_create(&winner, sizeof winner, sizeof winner, MPI_INFO_NULL, MPI_COMM_WORLD,
		       &window);
	MPI_Win_fence(0, window);
	if (rank > 0)
		MPI_Put(&rank, 1, MPI_INT, 0, 0, 1, MPI_INT, window); // CAUSE
	MPI_Win_fence(0, window);
	MPI_Win_free(&window);

	MPI_Finalize();
	return 0;
}
