/* Many peers, many messages and many threads. */
#include "tests/mpi/jobs/strain/strain.h"

#include <pthread.h>

enum { THREADS = 4, LONGEST = 40000 };

/* All sends start before the first wait, so every pair of ranks dials both ways. */
void all_to_all(long bytes)
{
	int rank = rank_in(WORLD), size = size_of(WORLD);
	MPI_Request *requests = calloc(2L * size, sizeof(*requests));
	char *out = calloc(size, bytes), *in = calloc(size, bytes);

	for (int peer = 0; peer < size; peer++) {
		MPI_Isend(fill(out + peer * bytes, bytes, rank * size + peer), bytes, MPI_BYTE,
			  peer, 0, WORLD, &requests[peer]);
		MPI_Irecv(in + peer * bytes, bytes, MPI_BYTE, peer, 0, WORLD,
			  &requests[size + peer]);
	}
	MPI_Waitall(2 * size, requests, MPI_STATUSES_IGNORE);
	MPI_Alltoall(in, bytes, MPI_BYTE, memset(out, 0, size * bytes), bytes, MPI_BYTE, WORLD);
	for (int peer = 0; peer < size; peer++) {
		CHECK(holds(in + peer * bytes, bytes, peer * size + rank));
		CHECK(holds(out + peer * bytes, bytes, rank * size + peer));
	}
	free(requests);
	free(out);
	free(in);
}

/* Every rank sends that many messages to rank 0, which must get each rank's in order. */
void flood(long messages)
{
	long *seen = calloc(size_of(WORLD), sizeof(*seen)), number;
	MPI_Status status;

	for (number = 0; rank_in(WORLD) && number < messages; number++)
		MPI_Send(&number, 1, MPI_LONG, 0, 1, WORLD);
	for (long i = 0; !rank_in(WORLD) && i < messages * (size_of(WORLD) - 1); i++) {
		MPI_Recv(&number, 1, MPI_LONG, MPI_ANY_SOURCE, 1, WORLD, &status);
		CHECK(number == seen[status.MPI_SOURCE]++);
	}
	free(seen);
}

void split(long most_colors)
{
	for (int colors = 1; colors <= most_colors; colors++) {
		int rank = rank_in(WORLD), sum, expected = 0;
		MPI_Comm part;

		MPI_Comm_split(WORLD, rank % colors, -rank, &part);
		MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, part);
		for (int other = rank % colors; other < size_of(WORLD); other += colors)
			expected += other;
		CHECK(sum == expected && rank_in(part) == size_of(part) - 1 - rank / colors);
		MPI_Comm_free(&part);
	}
}

/* A send that has been announced, but not matched, can be cancelled. */
void withdraw(long bytes)
{
	char *buffer = calloc(1, bytes);
	MPI_Request request;
	MPI_Status status;
	int flag;

	MPI_Barrier(WORLD);
	MPI_Issend(buffer, bytes, MPI_BYTE, (rank_in(WORLD) + 1) % size_of(WORLD), 2, WORLD,
		   &request);
	MPI_Cancel(&request);
	MPI_Wait(&request, &status);
	MPI_Test_cancelled(&status, &flag);
	CHECK(flag);
	MPI_Barrier(WORLD);
	MPI_Iprobe(MPI_ANY_SOURCE, 2, WORLD, &flag, &status);
	CHECK(!flag);
	free(buffer);
}

struct worker {
	pthread_t thread;
	MPI_Comm comm;
	long rounds, number;
};

static void *work(void *argument)
{
	const struct worker *worker = argument;
	int rank = rank_in(WORLD), size = size_of(WORLD), left = (rank + size - 1) % size, sum;
	uint64_t out[LONGEST / 8], in[LONGEST / 8];

	for (long round = 0; round < worker->rounds; round++) {
		int bytes = round % 3 ? 8 : LONGEST, tag = 10 + (int)worker->number;
		MPI_Message message;
		MPI_Request request;

		MPI_Isend(fill(out, bytes, round * tag + rank), bytes, MPI_BYTE, (rank + 1) % size,
			  tag, WORLD, &request);
		MPI_Mprobe(left, tag, WORLD, &message, MPI_STATUS_IGNORE);
		MPI_Mrecv(in, bytes, MPI_BYTE, &message, MPI_STATUS_IGNORE);
		MPI_Wait(&request, MPI_STATUS_IGNORE);
		MPI_Allreduce(&tag, &sum, 1, MPI_INT, MPI_SUM, worker->comm);
		CHECK(holds(in, bytes, round * tag + left) && sum == tag * size);
	}
	return NULL;
}

void threads(long rounds)
{
	struct worker workers[THREADS];

	for (int i = 0; i < THREADS; i++) {
		workers[i] = (struct worker){ .rounds = rounds, .number = i };
		MPI_Comm_dup(WORLD, &workers[i].comm);
		CHECK(!pthread_create(&workers[i].thread, NULL, work, &workers[i]));
	}
	for (int i = 0; i < THREADS; i++) {
		pthread_join(workers[i].thread, NULL);
		MPI_Comm_free(&workers[i].comm);
	}
}

/* An extension of MPICH 4.1, which no header here declares. */
int MPIX_Waitall_enqueue(int count, MPI_Request *requests, MPI_Status *statuses);

void missing(long count)
{
	MPIX_Waitall_enqueue((int)count, NULL, MPI_STATUSES_IGNORE);
}
