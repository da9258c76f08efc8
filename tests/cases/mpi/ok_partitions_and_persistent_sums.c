// The ends are partitioned differently, and the ranks start two persistent sums in either order.
// ranks: 2
// on: mpich bundled
// expect: healthy
#include <mpi.h>

int main(int argc, char **argv)
{
	MPI_Comm all = MPI_COMM_WORLD;
	MPI_Request rows_request, sums[2];
	MPI_Status statuses[2];
	int rank, totals[2], rows[4][8] = { 0 };

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(all, &rank);
	if (rank == 0)
		MPI_Psend_init(rows, 4, 8, MPI_INT, 1, 5, all, MPI_INFO_NULL, &rows_request);
	else
		MPI_Precv_init(rows, 2, 16, MPI_INT, 0, 5, all, MPI_INFO_NULL, &rows_request);
	MPI_Allreduce_init(&rank, &totals[0], 1, MPI_INT, MPI_SUM, all, MPI_INFO_NULL, &sums[0]);
	MPI_Allreduce_init(&rank, &totals[1], 1, MPI_INT, MPI_MAX, all, MPI_INFO_NULL, &sums[1]);
	for (int step = 0; step < 3; step++) {
		MPI_Start(&rows_request);
		if (rank == 0) {
			MPI_Pready(3, rows_request);
			MPI_Pready_list(1, (int[]){ 0 }, rows_request);
			MPI_Pready_range(1, 2, rows_request);
		}
		for (int arrived = rank == 0; !arrived;)
			MPI_Parrived(rows_request, 1, &arrived);
		MPI_Wait(&rows_request, MPI_STATUS_IGNORE);
		MPI_Start(&sums[rank]);
		MPI_Start(&sums[1 - rank]);
		MPI_Waitall(2, sums, statuses);
	}
	MPI_Request_free(&rows_request);
	MPI_Request_free(&sums[0]);
	MPI_Request_free(&sums[1]);
	MPI_Finalize();
	return 0;
}
