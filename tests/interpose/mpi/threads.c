/*
 * threads COUNT LAPS WAY, on one rank: so many threads send messages to themselves, with `blocking`
 * calls or with `requests` too. Prints how many mutexes the preload took once each thread had
 * met its datatype and communicators. That takes two laps: a thread does not wait while another
 * describes a type, and looks it up again later.
 *
 * threads 2 LAPS listens, on two ranks: one thread of each waits in vain for the other rank from
 * the start, while the main thread makes its laps and then waits for that thread.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_THREADS 8
#define LONG_WAIT 40
#define UNSENT_TAG 99

static __thread bool is_counting;
static atomic_int locks, last_tag;
static int rank, laps;
static bool uses_requests;
static pthread_barrier_t first_laps;

int pthread_mutex_lock(pthread_mutex_t *mutex)
{
	static int (*_Atomic real)(pthread_mutex_t *);
	Dl_info caller;

	if (!real)
		real = dlsym(RTLD_NEXT, "pthread_mutex_lock");
	if (is_counting && dladdr(__builtin_return_address(0), &caller) &&
	    strstr(caller.dli_fname, "verbscope-preload"))
		locks++;
	return real(mutex);
}

static void lap_with_requests(int tag)
{
	MPI_Request requests[LONG_WAIT];
	int index, done;

	for (int i = 0; i < LONG_WAIT; i += 2)
		MPI_Irecv(NULL, 0, MPI_INT, rank, tag, MPI_COMM_WORLD, &requests[i]);
	MPI_Test(&requests[0], &done, MPI_STATUS_IGNORE);
	for (int i = 1; i < LONG_WAIT; i += 2)
		MPI_Isend(NULL, 0, MPI_INT, rank, tag, MPI_COMM_WORLD, &requests[i]);
	MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
	for (int i = 0; i < LONG_WAIT / 2; i++)
		MPI_Waitany(LONG_WAIT, requests, &index, MPI_STATUS_IGNORE);
	MPI_Waitall(LONG_WAIT, requests, MPI_STATUSES_IGNORE);
}

static void *make_laps(void *unused)
{
	int tag = ++last_tag;

	for (int lap = 0; lap < laps; lap++) {
		MPI_Sendrecv(NULL, 0, MPI_INT, rank, tag, NULL, 0, MPI_INT, rank, tag,
			     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
		if (tag == 1)
			MPI_Barrier(MPI_COMM_SELF);
		if (uses_requests)
			lap_with_requests(tag);
		if (!lap)
			pthread_barrier_wait(&first_laps);
		is_counting = lap > 0;
	}
	is_counting = false;
	return NULL;
}

static void *listen_in_vain(void *unused)
{
	MPI_Recv(NULL, 0, MPI_INT, !rank, UNSENT_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	return NULL;
}

int main(int argc, char **argv)
{
	int count = (int)strtol(argv[1], NULL, 10), level;
	bool listens = !strcmp(argv[3], "listens");
	pthread_t threads[MAX_THREADS];

	MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	laps = (int)strtol(argv[2], NULL, 10);
	uses_requests = !strcmp(argv[3], "requests");
	pthread_barrier_init(&first_laps, NULL, listens ? 1 : (unsigned)count);
	for (int i = 1; i < count; i++)
		pthread_create(&threads[i], NULL, listens ? listen_in_vain : make_laps, NULL);
	make_laps(NULL);
	for (int i = 1; i < count; i++)
		pthread_join(threads[i], NULL);
	printf("%d\n", locks);
	return MPI_Finalize();
}
