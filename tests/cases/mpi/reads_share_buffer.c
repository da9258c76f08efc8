// Each rank reads two blocks of a file ahead, and the second lands half on the first.
// ranks: 2
// on: mpich openmpi bundled
// expect: buffer-reused 0,1
#include <mpi.h>

int main(int argc, char **argv)
{
	int mode = MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, cells[16] = { 0 };
	MPI_Request requests[2];
	MPI_Status statuses[2];
	MPI_File file;

	MPI_Init(&argc, &argv);
	MPI_File_open(MPI_COMM_WORLD, "blocks.dat", mode, MPI_INFO_NULL, &file);
	MPI_File_write_at_all(file, 0, cells, 16, MPI_INT, statuses);
	for (int i = 0; i < 2; i++)
		MPI_File_iread_at(file, 32L * i, &cells[4L * i], 8, MPI_INT, &requests[i]); // CAUSE
	MPI_Waitall(2, requests, statuses);
	MPI_File_close(&file);
	MPI_Finalize();
	return 0;
}
