// On each rank one thread sends while another receives; read as one sequence it would be a cycle.
// ranks: 2
// expect: healthy
#include "job.h"

#include <pthread.h>

enum { MESSAGES = 10 };

static void *receiver(void *in)
{
	for (int i = 0; i < MESSAGES; i++)
		MPI_Recv(in, 1, MPI_INT, left, i, WORLD, IGNORE);
	return NULL;
}

int main(void)
{
	pthread_t thread;
	int in;

	start_threaded();
	pthread_create(&thread, NULL, receiver, &in);
	for (int i = 0; i < MESSAGES; i++)
		MPI_Send(&rank, 1, MPI_INT, right, i, WORLD);
	pthread_join(thread, NULL);
	return MPI_Finalize();
}
