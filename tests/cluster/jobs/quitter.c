/* quitter abort|crash: the last rank ends so, while the others wait for it. */
#include <mpi.h>
#include <stddef.h>
#include <string.h>

int main(int argc, char **argv)
{
	volatile int *volatile nowhere = NULL;
	int rank, ranks;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	MPI_Barrier(MPI_COMM_WORLD);
	if (rank == ranks - 1 && !strcmp(argv[1], "abort"))
		MPI_Abort(MPI_COMM_WORLD, 3);
	if (rank == ranks - 1)
		*nowhere = 1; /* NOLINT(clang-analyzer-core.NullDereference) */
	MPI_Barrier(MPI_COMM_WORLD);
	return MPI_Finalize();
}
