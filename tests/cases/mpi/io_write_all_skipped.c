// A rank with nothing to write skips the collective write.
// ranks: 3
// expect: collective-mismatch 2
// on: mpich openmpi mpich-soft openmpi-soft bundled
#include <mpi.h>

int main(int argc, char **argv)
{
	int rank;
	MPI_File file;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_File_open(MPI_COMM_WORLD, "out.dat",
		      MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL,
		      &file);
	if (rank != 2)
		MPI_File_write_at_all(file, 4 * rank, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
	MPI_Barrier(MPI_COMM_WORLD);
	MPI_File_close(&file);
	MPI_Finalize();
	return 0;
}
