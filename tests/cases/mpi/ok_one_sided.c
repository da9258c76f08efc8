// Fences, locks and a request-based get, which no receive matches.
// ranks: 3
// expect: healthy
#include "job.h"

int main(void)
{
	int *slot, seen;
	MPI_Win window;
	MPI_Request request;

	start();
	MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, &slot, &window);
	MPI_Win_fence(0, window);
	MPI_Put(&rank, 1, MPI_INT, right, 0, 1, MPI_INT, window);
	MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
	MPI_Barrier(WORLD);
	MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window);
	MPI_Rget(&seen, 1, MPI_INT, 0, 0, 1, MPI_INT, window, &request);
	MPI_Wait(&request, IGNORE);
	MPI_Win_unlock(0, window);
	MPI_Win_free(&window);
	return MPI_Finalize();
}
