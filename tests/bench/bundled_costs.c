/* bundled-costs BYTES REPEATS, on two ranks: seconds for a send's round trip, a put, and a get. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum way { SEND, PUT, GET, WAYS };

static void move(enum way way, int rank, char *data, int bytes, MPI_Win win)
{
	if (way == SEND) {
		if (!rank)
			MPI_Send(data, bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
		MPI_Recv(data, bytes, MPI_BYTE, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
		if (rank)
			MPI_Send(data, bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
	} else if (!rank) {
		if (way == PUT)
			MPI_Put(data, bytes, MPI_BYTE, 1, 0, bytes, MPI_BYTE, win);
		else
			MPI_Get(data, bytes, MPI_BYTE, 1, 0, bytes, MPI_BYTE, win);
		MPI_Win_flush(1, win);
	}
}

int main(int argc, char **argv)
{
	int bytes = (int)strtol(argv[1], NULL, 0), repeats = (int)strtol(argv[2], NULL, 0), rank;
	char *data, *base;
	MPI_Win win;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Alloc_mem(bytes, MPI_INFO_NULL, &data);
	memset(data, 1, (size_t)bytes);
	MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
	MPI_Win_lock_all(0, win);
	for (enum way way = SEND; way < WAYS; way++) {
		double began = 0;

		for (int i = -repeats / 10; i < repeats; i++) {
			if (!i)
				began = MPI_Wtime();
			move(way, rank, data, bytes, win);
		}
		if (!rank)
			printf("%g\n", (MPI_Wtime() - began) / repeats);
		MPI_Barrier(MPI_COMM_WORLD);
	}
	MPI_Win_unlock_all(win);
	MPI_Win_free(&win);
	return MPI_Finalize();
}
