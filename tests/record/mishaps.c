/* mishaps SCENE, on two ranks. The tests find a line by the word in capitals on it. */
#include "../ucx/jobs/finalize.h"

#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define LARGE (1 << 20)

static int rank;

/* New pages at the old address, which a stale registration would miss. */
static void send_remapped(void)
{
	for (char round = 1; round <= 3; round++) {
		char *bytes = mmap(NULL, LARGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
				   -1, 0);

		memset(bytes, rank ? 0 : round, LARGE);
		MPI_Bcast(bytes, LARGE, MPI_BYTE, 0, MPI_COMM_WORLD);
		if (bytes[LARGE - 1] != round)
			abort();
		munmap(bytes, LARGE);
	}
}

static void die_unannounced(void)
{
	puts("ready");
	fflush(stdout);
	alarm(1);
	pause();
}

static void *finish(void *lingers)
{
	if (lingers)
		sleep(1);
	send_remapped();
	finalize_together(rank);
	if (!rank)
		puts("done");
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t heir;
	int value;

	MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &value);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Barrier(MPI_COMM_WORLD);
	if (!strcmp(argv[1], "deadlock")) {
		puts("ready");
		fflush(stdout);
		MPI_Probe(!rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* STUCK */
	}
	if (!strcmp(argv[1], "crash") && rank)
		abort(); /* CRASH */
	if (!strcmp(argv[1], "killed") && rank)
		die_unannounced();
	if (!strcmp(argv[1], "heir") && !pthread_create(&heir, NULL, finish, argv))
		pthread_exit(NULL);
	finish(NULL);
	return 0;
}
