// A task farm with wildcard receives and one slow worker.
// ranks: 4
// expect: healthy
#include "job.h"

int main(void)
{
	start();

	int task = 0, tasks = 30;
	MPI_Status from;

	for (int i = 0; rank == 0 && i < tasks + size - 1; i++) {
		MPI_Recv(&task, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &from);
		task = i < tasks ? i : -1;
		MPI_Send(&task, 1, MPI_INT, from.MPI_SOURCE, 0, WORLD);
	}
	while (rank != 0 && task >= 0) {
		MPI_Sendrecv_replace(&task, 1, MPI_INT, 0, rank, 0, 0, WORLD, IGNORE);
		usleep(rank == 2 ? 300000 : 1000);
	}

	return MPI_Finalize();
}
