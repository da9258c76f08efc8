/* A correct job for two ranks: messages small and large, then a broadcast and a reduction. */
#include <mpi.h>
#include <stdio.h>

enum { ROUNDS = 8, LARGE = 1 << 16 };

static int cells[LARGE];

/* Libraries connect on demand. After this they have, and rank 0 has nothing in flight. */
static void ping_pong(int rank)
{
	for (int round = 0; round < ROUNDS; round++) {
		int count = round == ROUNDS / 2 ? LARGE : 1;

		if (rank == 1)
			MPI_Recv(cells, count, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
		cells[count - 1] += rank + 1;
		MPI_Send(cells, count, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD);
		if (rank == 0)
			MPI_Recv(cells, count, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	}
}

int main(int argc, char **argv)
{
	int rank, intervals = 0;
	double part = 0, pi;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	ping_pong(rank);

	if (rank == 0)
		intervals = 1000;
	MPI_Bcast(&intervals, 1, MPI_INT, 0, MPI_COMM_WORLD);
	for (int i = rank; i < intervals; i += 2) {
		double x = (i + 0.5) / intervals;

		part += 4 / (1 + x * x) / intervals;
	}
	MPI_Reduce(&part, &pi, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
	if (rank == 0)
		printf("pi %.6f cells %d %d\n", pi, cells[0], cells[LARGE - 1]);
	return MPI_Finalize();
}
