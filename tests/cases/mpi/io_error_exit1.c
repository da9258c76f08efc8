// MPI_File_open fails on every rank, and the job exits with 1.
// ranks: 2
// on: mpich openmpi mpich-soft openmpi-soft bundled
// expect: mpi-error 0,1
#include <mpi.h>

int main(int argc, char **argv)
{
	MPI_File file;

	MPI_Init(&argc, &argv);
	int error = MPI_File_open(MPI_COMM_WORLD, "missing/in.dat", MPI_MODE_RDONLY, MPI_INFO_NULL,
				  &file);
	MPI_Finalize();
	return error != MPI_SUCCESS;
}
