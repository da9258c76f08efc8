// Each main thread leaves the work to another and exits. Those two wait for each other.
// ranks: 2
// expect: deadlock/cycle 0,1
#include "job.h"

#include <pthread.h>

static void *work(void *unused)
{
	MPI_Probe(right, 0, WORLD, IGNORE); /* CAUSE */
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
