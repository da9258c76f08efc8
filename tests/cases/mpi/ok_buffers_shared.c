// Pending calls share memory in the ways that are legal, or that benchmarks choose.
// ranks: 2
// expect: healthy
#include "job.h"

enum { N = 8 };

static double grid[N][N];
static MPI_Request requests[N];

static void exchange_columns(void)
{
	MPI_Datatype column;

	MPI_Type_vector(N, 1, N, MPI_DOUBLE, &column);
	MPI_Type_commit(&column);
	MPI_Irecv(&grid[0][0], 1, column, left, 0, WORLD, &requests[0]);
	MPI_Irecv(&grid[0][N - 1], 1, column, right, 1, WORLD, &requests[1]);
	MPI_Isend(&grid[0][1], 1, column, right, 0, WORLD, &requests[2]);
	MPI_Isend(&grid[0][1], 1, column, left, 1, WORLD, &requests[3]);
	MPI_Irecv(grid, N, MPI_DOUBLE, MPI_PROC_NULL, 0, WORLD, &requests[4]);
	MPI_Waitall(5, requests, MPI_STATUSES_IGNORE);
	MPI_Type_free(&column);
}

static void receive_a_window(void)
{
	for (int i = 0; i < N; i++)
		MPI_Irecv(grid[0], N, MPI_DOUBLE, left, 2, WORLD, &requests[i]);
	for (int i = 0; i < N; i++)
		MPI_Send(grid[1], N, MPI_DOUBLE, right, 2, WORLD);
	MPI_Waitall(N, requests, MPI_STATUSES_IGNORE);
}

static void give_up_a_receive(void)
{
	MPI_Irecv(grid[0], N, MPI_DOUBLE, left, 3, WORLD, &requests[0]);
	MPI_Cancel(&requests[0]);
	MPI_Sendrecv(grid[1], N, MPI_DOUBLE, right, 4, grid[0], N, MPI_DOUBLE, left, 4, WORLD,
		     IGNORE);
	MPI_Wait(&requests[0], IGNORE);
}

/* The barrier shows that the message has arrived. */
static void free_a_send(void)
{
	MPI_Isend(grid[0], N, MPI_DOUBLE, right, 5, WORLD, &requests[0]);
	MPI_Request_free(&requests[0]);
	MPI_Recv(grid[1], N, MPI_DOUBLE, left, 5, WORLD, IGNORE);
	MPI_Barrier(WORLD);
	MPI_Bcast(grid[0], N, MPI_DOUBLE, 0, WORLD);
}

int main(void)
{
	start();
	exchange_columns();
	receive_a_window();
	give_up_a_receive();
	free_a_send();
	MPI_Finalize();
}
