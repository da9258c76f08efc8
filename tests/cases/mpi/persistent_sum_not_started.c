// In the third step rank 1 waits for its persistent sum without starting it.
// ranks: 3
// on: mpich bundled
// expect: request-misuse/never-started 1
#include <mpi.h>

int main(int argc, char **argv)
{
	MPI_Comm all = MPI_COMM_WORLD;
	MPI_Request sum;
	int rank, total;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(all, &rank);
	MPI_Allreduce_init(&rank, &total, 1, MPI_INT, MPI_SUM, all, MPI_INFO_NULL, &sum); // CAUSE
	for (int step = 0; step < 3; step++) {
		if (rank != 1 || step < 2)
			MPI_Start(&sum);
		MPI_Wait(&sum, MPI_STATUS_IGNORE);
	}
	MPI_Request_free(&sum);
	MPI_Finalize();
	return 0;
}
