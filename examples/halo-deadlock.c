/*
 * Every rank sends its halo before it receives one. That works while the library can buffer the
 * message, and hangs once the mesh is fine enough. Run it on 3 ranks.
 */
#include <mpi.h>

enum { FINEST = 1 << 20 };

static double edge[FINEST], halo[FINEST];

int main(int argc, char **argv)
{
	int rank, ranks;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);

	int left = (rank + ranks - 1) % ranks, right = (rank + 1) % ranks;

	for (int cells = 16; cells <= FINEST; cells *= 16) {
		/* The bug: these two should be one MPI_Sendrecv. */
		MPI_Send(edge, cells, MPI_DOUBLE, right, 0, MPI_COMM_WORLD);
		MPI_Recv(halo, cells, MPI_DOUBLE, left, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	}
	return MPI_Finalize();
}
