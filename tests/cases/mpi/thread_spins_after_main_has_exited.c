// Rank 1's main thread leaves the work to another, which never comes to the barrier.
// ranks: 2
// expect: rank-stalled/running 1
#include "job.h"

#include <pthread.h>

static volatile int has_converged;

static void *work(void *unused)
{
	while (rank == 1 && !has_converged)
		;
	MPI_Barrier(WORLD);
	MPI_Finalize();
	return NULL;
}

int main(void)
{
	pthread_t thread;

	start_threaded();
	pthread_create(&thread, NULL, work, NULL);
	pthread_exit(NULL);
}
