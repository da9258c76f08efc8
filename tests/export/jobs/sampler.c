/*
 * Jobs whose traffic the tests know by heart.
 *
 *   sampler all         on 4 ranks: one message or collective of each sort; the tag names a message
 *   sampler threads N   N threads of each rank, one after another, send to the rank itself
 *   sampler rounds N    a ring of N rounds
 *   sampler poll        rank 0 polls for ever for a message, and the others wait in a barrier
 */
#include <mpi.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE

static int rank, size, out[64], in[64];

/* Each has as many ints as its tag says. */
static void messages(void)
{
	MPI_Request requests[2];
	MPI_Message message;

	if (rank == 0) {
		MPI_Send(out, 1, MPI_INT, 1, 1, WORLD);
		MPI_Isend(out, 2, MPI_INT, 1, 2, WORLD, &requests[0]);
		MPI_Send_init(out, 3, MPI_INT, 1, 3, WORLD, &requests[1]);
		MPI_Start(&requests[1]);
		MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
		MPI_Request_free(&requests[1]);
		MPI_Isend(out, 4, MPI_INT, 1, 4, WORLD, &requests[0]);
		MPI_Request_free(&requests[0]);
		MPI_Send(out, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD);
	} else if (rank == 1) {
		MPI_Recv(in, 64, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, IGNORE);
		MPI_Irecv(in, 32, MPI_INT, MPI_ANY_SOURCE, 2, WORLD, &requests[0]);
		MPI_Recv(in + 32, 32, MPI_INT, 0, 3, WORLD, IGNORE);
		MPI_Wait(&requests[0], IGNORE);
		MPI_Mprobe(0, 4, WORLD, &message, IGNORE);
		MPI_Mrecv(in, 64, MPI_INT, &message, IGNORE);
		MPI_Irecv(in, 1, MPI_INT, 0, 99, WORLD, &requests[0]);
		MPI_Cancel(&requests[0]);
		MPI_Wait(&requests[0], IGNORE);
	} else {
		MPI_Sendrecv(out, 5, MPI_INT, 5 - rank, 5, in, 5, MPI_INT, 5 - rank, 5, WORLD,
			     IGNORE);
	}
}

static void collectives(void)
{
	static const int counts[] = { 1, 2, 3, 4 }, places[] = { 0, 1, 3, 6 };
	MPI_Request request;

	MPI_Bcast(out, 3, MPI_INT, 2, WORLD);
	MPI_Reduce(out, in, 2, MPI_INT, MPI_SUM, 1, WORLD);
	MPI_Gatherv(out, rank + 1, MPI_INT, in, counts, places, MPI_INT, 0, WORLD);
	MPI_Scatter(out, 2, MPI_INT, in, 2, MPI_INT, 3, WORLD);
	MPI_Alltoall(out, 1, MPI_INT, in, 1, MPI_INT, WORLD);
	MPI_Reduce_scatter(out, in, counts, MPI_INT, MPI_SUM, WORLD);
	MPI_Iallreduce(out, in, 5, MPI_INT, MPI_SUM, WORLD, &request);
	MPI_Wait(&request, IGNORE);
}

/* The halves are ranks 2 and 0, and ranks 3 and 1, in that order. */
static void communicators(void)
{
	MPI_Comm half, across;

	MPI_Comm_split(WORLD, rank % 2, -rank, &half);
	MPI_Intercomm_create(half, 0, WORLD, 3 - rank % 2, 0, &across);
	if (rank == 3)
		MPI_Send(out, 6, MPI_INT, 1, 6, half);
	if (rank == 1) {
		MPI_Recv(in, 6, MPI_INT, 0, 6, half, IGNORE);
		MPI_Send(out, 7, MPI_INT, 0, 7, across);
	}
	if (rank == 2)
		MPI_Recv(in, 7, MPI_INT, 1, 7, across, IGNORE);
	MPI_Barrier(WORLD);
}

static void *pass_on(void *step)
{
	int by = *(int *)step;

	MPI_Sendrecv(out, 1, MPI_INT, (rank + by) % size, 0, in, 1, MPI_INT,
		     (rank + size - by) % size, 0, WORLD, IGNORE);
	return NULL;
}

static void poll_for_ever(void)
{
	for (int found = 0; !rank && !found;)
		MPI_Iprobe(1, 8, WORLD, &found, IGNORE);
	MPI_Barrier(WORLD);
}

int main(int argc, char **argv)
{
	long count = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
	pthread_t thread;
	int level;

	MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &level);
	MPI_Comm_rank(WORLD, &rank);
	MPI_Comm_size(WORLD, &size);
	if (!strcmp(argv[1], "all")) {
		messages();
		collectives();
		communicators();
	}
	if (!strcmp(argv[1], "poll"))
		poll_for_ever();
	while (count--) {
		if (!strcmp(argv[1], "rounds"))
			pass_on(&(int){ 1 });
		else if (pthread_create(&thread, NULL, pass_on, &(int){ 0 }) ||
			 pthread_join(thread, NULL))
			abort();
	}
	return MPI_Finalize();
}
