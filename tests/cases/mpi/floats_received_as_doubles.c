// Floats are received as doubles; they fit, so the job ends normally with wrong numbers.
// ranks: 2
// expect: type-mismatch 0,1
#include <mpi.h>

int main(int argc, char **argv)
{
	int rank;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);

	float sent[4] = { 1, 2, 3, 4 };
	double received[4];

	if (rank == 0)
		MPI_Send(sent, 4, MPI_FLOAT, 1, 0, MPI_COMM_WORLD);
	else
		MPI_Recv(received, 4, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // CAUSE

	MPI_Finalize();
	return 0;
}
