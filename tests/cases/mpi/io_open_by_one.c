// Only rank 0 opens a file, on the world communicator.
// ranks: 3
// expect: collective-mismatch 0
// on: mpich openmpi mpich-soft openmpi-soft bundled
#include <mpi.h>

int main(int argc, char **argv)
{
	int rank;
	MPI_File file;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	if (rank == 0) {
		MPI_File_open(MPI_COMM_WORLD, "log.dat", MPI_MODE_CREATE | MPI_MODE_WRONLY,
			      MPI_INFO_NULL, &file);
		MPI_File_close(&file);
	}
	MPI_Barrier(MPI_COMM_WORLD);
	MPI_Finalize();
	return 0;
}
