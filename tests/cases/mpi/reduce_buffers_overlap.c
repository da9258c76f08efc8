// The root's result overlaps its input. MPICH fails an assertion; the program never calls exit.
// ranks: 2
// expect: mpi-error/argument 0
#include <mpi.h>

int main(int argc, char **argv)
{
	int rank;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);

	double samples[12] = { rank };

	MPI_Reduce(samples, samples + 4, 8, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD); // CAUSE

	MPI_Finalize();
	return 0;
}
