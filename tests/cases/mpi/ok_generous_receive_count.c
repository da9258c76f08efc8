// The receive of MPI_Sendrecv could reach what is sent, but its message is short.
// ranks: 2
// expect: healthy
#include <mpi.h>

int main(int argc, char **argv)
{
	int rank, cells[100] = { 0 };

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Sendrecv(cells + 50, 4, MPI_INT, 1 - rank, 0, cells, 100, MPI_INT, 1 - rank, 0,
		     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	MPI_Finalize();
	return 0;
}
