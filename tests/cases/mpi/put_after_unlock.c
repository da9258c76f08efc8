// Rank 1 puts once more after its lock is released, and the library refuses with MPI_ERR_RMA_SYNC.
// ranks: 2
// on: mpich openmpi mpich-soft openmpi-soft bundled
// expect: mpi-error/epoch 1
#include <mpi.h>

int main(int argc, char **argv)
{
	int rank;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);

	int *slot, one = 1;
	MPI_Win window;

	MPI_Win_allocate(sizeof *slot, sizeof *slot, MPI_INFO_NULL, MPI_COMM_WORLD, &slot, &window);
	if (rank == 1) {
		MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
		MPI_Put(&one, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
		MPI_Win_unlock(0, window);
		MPI_Put(&one, 1, MPI_INT, 0, 0, 1, MPI_INT, window); // CAUSE
	}
	MPI_Win_free(&window);

	MPI_Finalize();
	return 0;
}
