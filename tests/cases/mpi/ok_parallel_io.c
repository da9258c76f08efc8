// Collective and non-blocking file access, inside which the library communicates by itself.
// ranks: 3
// expect: healthy
#include "job.h"

int main(void)
{
	int mode = MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, in;
	MPI_File file;
	MPI_Request request;

	start();
	MPI_File_open(WORLD, "ok_parallel_io.dat", mode, MPI_INFO_NULL, &file);
	MPI_File_write_at_all(file, rank * sizeof(int), &rank, 1, MPI_INT, IGNORE);
	MPI_File_sync(file);
	MPI_Barrier(WORLD);
	MPI_File_iread_at(file, rank * sizeof(int), &in, 1, MPI_INT, &request);
	MPI_Wait(&request, IGNORE);
	MPI_File_close(&file);
	return MPI_Finalize();
}
