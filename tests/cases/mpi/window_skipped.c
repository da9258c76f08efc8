// Rank 2 has nothing to expose, so it leaves out the collective MPI_Win_create.
// ranks: 3
// expect: collective-mismatch 2
// on: mpich openmpi mpich-soft openmpi-soft bundled
#include <mpi.h>

int main(int argc, char **argv)
{
	int rank;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);

	static float table[64];
	MPI_Win window;

	if (rank != 2) {
		MPI_Win_create(table, sizeof table, sizeof *table, MPI_INFO_NULL, MPI_COMM_WORLD,
			       &window);
		MPI_Win_free(&window);
	}

	MPI_Finalize();
	return 0;
}
