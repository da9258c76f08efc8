// Threads make collectives at once on communicators of their own, and on a shared one in turn.
// ranks: 2
// expect: healthy
#include "job.h"

#include <pthread.h>

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

static void *meet(void *own)
{
	for (int i = 0; i < 20; i++) {
		MPI_Barrier(*(MPI_Comm *)own);
		pthread_mutex_lock(&turn);
		MPI_Barrier(WORLD);
		pthread_mutex_unlock(&turn);
	}
	return NULL;
}

int main(void)
{
	MPI_Comm own[2];
	pthread_t helper;

	start_threaded();
	MPI_Comm_dup(WORLD, &own[0]);
	MPI_Comm_dup(WORLD, &own[1]);
	pthread_create(&helper, NULL, meet, &own[1]);
	meet(&own[0]);
	pthread_join(helper, NULL);
	return MPI_Finalize();
}
