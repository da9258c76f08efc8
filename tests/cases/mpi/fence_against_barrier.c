// Rank 2 calls a barrier where the others fence their window.
// ranks: 3
// expect: collective-mismatch 2
// on: mpich openmpi mpich-soft openmpi-soft bundled
#include <mpi.h>

int main(int argc, char **argv)
{
	int rank;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);

	static int slot;
	MPI_Win window;

	MPI_Win_create(&slot, sizeof slot, sizeof slot, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
	MPI_Win_fence(0, window);
	if (rank == 2)
		MPI_Barrier(MPI_COMM_WORLD); // CAUSE
	else
		MPI_Win_fence(0, window);
	MPI_Win_free(&window);

	MPI_Finalize();
	return 0;
}
