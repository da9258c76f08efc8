// The root locks a mutex that it already holds, and never gets to its broadcast.
// ranks: 3
// expect: rank-stalled/sleeping 0
#include "job.h"

#include <pthread.h>

static pthread_mutex_t log_lock = PTHREAD_MUTEX_INITIALIZER;

int main(void)
{
	int steps = 100;

	start();
	pthread_mutex_lock(&log_lock);
	if (rank == 0)
		pthread_mutex_lock(&log_lock);
	MPI_Bcast(&steps, 1, MPI_INT, 0, WORLD);
	return MPI_Finalize();
}
