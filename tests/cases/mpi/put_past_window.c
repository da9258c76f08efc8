// Rank 0 puts past the end of the window of rank 1, which is the one to crash.
// ranks: 2
// expect: rma-access/out-of-range 0
// on: mpich openmpi bundled
#include <mpi.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
	int rank;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);

	double *cells = malloc(6 * sizeof *cells), update[32];
	MPI_Win window;

	for (int i = 0; i < 32; i++)
		update[i] = i + 0.1;
	MPI_Win_create(cells, 6 * sizeof *cells, sizeof *cells, MPI_INFO_NULL, MPI_COMM_WORLD,
		       &window);
	MPI_Win_fence(0, window);
	if (rank == 0)
		MPI_Put(update, 32, MPI_DOUBLE, 1, 0, 32, MPI_DOUBLE, window); // CAUSE
	MPI_Win_fence(0, window);
	MPI_Win_free(&window);
	free(cells);

	MPI_Finalize();
	return 0;
}
