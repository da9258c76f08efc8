// A second thread receives with the wrong tag while the main thread waits to join it.
// ranks: 2
// expect: unmatched-message/tag 0,1
#include "job.h"

#include <pthread.h>

static void *listener(void *value)
{
	MPI_Recv(value, 1, MPI_INT, 0, 6, WORLD, IGNORE); /* CAUSE */
	return NULL;
}

int main(void)
{
	pthread_t thread;
	int value = 0;

	start_threaded();
	if (rank == 0) {
		MPI_Ssend(&value, 1, MPI_INT, 1, 5, WORLD); /* CAUSE */
	} else {
		pthread_create(&thread, NULL, listener, &value);
		pthread_join(thread, NULL);
	}
	return MPI_Finalize();
}
