// Interleaved columns, atomics on one cell, the last byte, and one cell in turn under locks.
// ranks: 3
// expect: healthy
// on: mpich openmpi bundled
#include "job.h"

enum { ROWS = 4, COLUMNS = 3, COUNTER = ROWS * COLUMNS };

static MPI_Win window;

static void post_and_start(void)
{
	MPI_Group world, from, to;
	int done = 0;

	MPI_Comm_group(WORLD, &world);
	MPI_Group_incl(world, 1, &left, &from);
	MPI_Group_incl(world, 1, &right, &to);
	for (int round = 0; round < 3; round++) {
		MPI_Win_post(from, 0, window);
		MPI_Win_start(to, 0, window);
		MPI_Put(round ? &size : &rank, 1, MPI_INT, right, 0, 1, MPI_INT, window);
		MPI_Win_complete(window);
		for (done = 0; !done;)
			MPI_Win_test(window, &done);
	}
}

int main(void)
{
	int *cells, column[ROWS] = { 0 }, one = 1, seen;
	MPI_Datatype strided;

	start();
	MPI_Type_vector(ROWS, 1, COLUMNS, MPI_INT, &strided);
	MPI_Type_commit(&strided);
	MPI_Win_allocate((COUNTER + 1) * sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, &cells,
			 &window);
	MPI_Win_fence(0, window);
	MPI_Put(column, ROWS, MPI_INT, 0, rank, 1, strided, window);
	MPI_Accumulate(&one, 1, MPI_INT, 0, COUNTER, 1, MPI_INT, MPI_SUM, window);
	MPI_Put(column, 0, MPI_INT, 0, COUNTER + 1, 0, MPI_INT, window);
	MPI_Put(column, 1, MPI_INT, MPI_PROC_NULL, 99, 1, MPI_INT, window);
	MPI_Win_fence(0, window);
	MPI_Get(&seen, 1, MPI_INT, 0, COUNTER, 1, MPI_INT, window);
	MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
	MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
	MPI_Put(&rank, 1, MPI_INT, 0, COUNTER, 1, MPI_INT, window);
	MPI_Win_flush(0, window);
	MPI_Get(&seen, 1, MPI_INT, 0, COUNTER, 1, MPI_INT, window);
	MPI_Win_unlock(0, window);
	MPI_Barrier(WORLD);
	post_and_start();
	MPI_Win_free(&window);
	return MPI_Finalize();
}
