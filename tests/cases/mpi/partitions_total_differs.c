// The receiver gives the count of the whole message, where that of one partition belongs.
// ranks: 2
// on: mpich bundled
// expect: request-misuse/total-size 0,1
#include <mpi.h>

static int rows[16][8];

int main(int argc, char **argv)
{
	MPI_Comm all = MPI_COMM_WORLD;
	MPI_Request request;
	int rank;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(all, &rank);
	if (rank == 0)
		MPI_Psend_init(rows, 4, 8, MPI_INT, 1, 5, all, MPI_INFO_NULL, &request);
	else
		MPI_Precv_init(rows, 4, 32, MPI_INT, 0, 5, all, MPI_INFO_NULL, &request);
	MPI_Start(&request);
	if (rank == 0)
		MPI_Pready_range(0, 3, request);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
	MPI_Request_free(&request);
	MPI_Finalize();
	return 0;
}
