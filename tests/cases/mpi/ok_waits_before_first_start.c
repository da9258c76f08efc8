// Each step waits for the previous one's requests, of which the first has none. Handles leak.
// ranks: 2
// expect: healthy
#include <mpi.h>

int main(int argc, char **argv)
{
	MPI_Request halo[2], unused;
	MPI_Status statuses[2];
	MPI_Datatype pair;
	MPI_Comm copy;
	int rank, ghost;

	MPI_Init(&argc, &argv);
	MPI_Comm_dup(MPI_COMM_WORLD, &copy);
	MPI_Comm_rank(copy, &rank);
	MPI_Type_contiguous(2, MPI_INT, &pair);
	MPI_Recv_init(&ghost, 1, MPI_INT, 1 - rank, 3, copy, &halo[0]);
	MPI_Send_init(&rank, 1, MPI_INT, 1 - rank, 3, copy, &halo[1]);
	MPI_Send_init(&rank, 1, MPI_INT, 1 - rank, 4, copy, &unused);
	for (int step = 0; step < 4; step++) {
		MPI_Waitall(2, halo, statuses);
		MPI_Startall(2, halo);
	}
	MPI_Waitall(2, halo, statuses);
	MPI_Wait(&unused, MPI_STATUS_IGNORE);
	MPI_Finalize();
	return 0;
}
