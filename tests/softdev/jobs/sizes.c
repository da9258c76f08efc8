/*
 * sizes [ROUNDS]
 *
 * An MPI job that checks every byte: messages of all sizes around a ring of ranks, a burst that
 * laps the adapter's rings, and puts, gets and atomic operations of 4 and 8 bytes. With ROUNDS it
 * only passes that many small messages around, or does so for ever if that is 0.
 */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { LARGEST = 4 << 20, EVERY_SIZE = 300, BURST = 256, BURSTS = 24, COUNTS = 20 };

static int rank, ranks, left, right;
static unsigned char *out, *in;

static unsigned char byte_at(int from, int size, int at)
{
	return (unsigned char)(from * 37 + size * 11 + at + at / 251);
}

static void fill(unsigned char *buffer, int size)
{
	for (int at = 0; at < size; at++)
		buffer[at] = byte_at(rank, size, at);
}

static void expect(int holds, const char *what, int size)
{
	if (holds)
		return;
	printf("rank %d: wrong %s of %d bytes\n", rank, what, size);
	MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

static void check(const unsigned char *buffer, int from, int size, const char *what)
{
	for (int at = 0; at < size; at++)
		expect(buffer[at] == byte_at(from, size, at), what, size);
}

static void pass_on(int size)
{
	fill(out, size);
	MPI_Sendrecv(out, size, MPI_BYTE, right, 0, in, size, MPI_BYTE, left, 0, MPI_COMM_WORLD,
		     MPI_STATUS_IGNORE);
	check(in, left, size, "message");
}

/* The sizes vary, so that requests of each length meet the end of the send ring. */
static void burst(int round)
{
	MPI_Request requests[2 * BURST];
	MPI_Status statuses[2 * BURST];

	for (int i = 0; i < BURST; i++) {
		int size = (i * 7 + round) % EVERY_SIZE, at = i * EVERY_SIZE;

		fill(out + at, size);
		MPI_Irecv(in + at, size, MPI_BYTE, left, 0, MPI_COMM_WORLD, &requests[i]);
		MPI_Isend(out + at, size, MPI_BYTE, right, 0, MPI_COMM_WORLD, &requests[BURST + i]);
	}
	MPI_Waitall(2 * BURST, requests, statuses);
	for (int i = 0, at = 0; i < BURST; i++, at += EVERY_SIZE)
		check(in + at, left, (i * 7 + round) % EVERY_SIZE, "burst");
}

static void put_and_get(MPI_Win window, int size)
{
	fill(out, size);
	MPI_Put(out, size, MPI_BYTE, right, 0, size, MPI_BYTE, window);
	MPI_Win_flush(right, window);
	MPI_Get(in, size, MPI_BYTE, right, 0, size, MPI_BYTE, window);
	MPI_Win_flush(right, window);
	check(in, rank, size, "put or get");
}

static void count(MPI_Win window, MPI_Datatype type, int size)
{
	uint64_t value = 0x01020304, old = 0, step = 0x101;

	MPI_Fetch_and_op(&value, &old, type, right, 0, MPI_REPLACE, window);
	for (int i = 0; i < COUNTS; i++, value += step) {
		MPI_Win_flush(right, window);
		MPI_Fetch_and_op(&step, &old, type, right, 0, MPI_SUM, window);
		MPI_Win_flush(right, window);
		expect(old == value, "sum", size);
	}
	MPI_Compare_and_swap(&step, &value, &old, type, right, 0, window);
	MPI_Win_flush(right, window);
	expect(old == value, "comparison", size);
	MPI_Fetch_and_op(NULL, &old, type, right, 0, MPI_NO_OP, window);
	MPI_Win_flush(right, window);
	expect(old == step, "swap", size);
}

static void try_everything(void)
{
	MPI_Win window;
	void *memory;

	for (int size = 0; size <= LARGEST; size += size < EVERY_SIZE ? 1 : size / 2 + 1)
		pass_on(size);
	for (int round = 0; round < BURSTS; round++)
		burst(round);
	MPI_Win_allocate(LARGEST, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &window);
	MPI_Win_lock_all(0, window);
	for (int size = 1; size <= LARGEST; size += size / 2 + 1)
		put_and_get(window, size);
	count(window, MPI_UINT32_T, sizeof(uint32_t));
	count(window, MPI_UINT64_T, sizeof(uint64_t));
	MPI_Win_unlock_all(window);
	MPI_Win_free(&window);
}

int main(int argc, char **argv)
{
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	left = (rank + ranks - 1) % ranks;
	right = (rank + 1) % ranks;
	out = malloc(LARGEST);
	in = malloc(LARGEST);
	if (argc < 2)
		try_everything();
	for (long i = 0, rounds = argc > 1 ? strtol(argv[1], NULL, 10) : -1; !rounds || i < rounds;
	     i++)
		pass_on(EVERY_SIZE);
	MPI_Barrier(MPI_COMM_WORLD);
	if (!rank)
		puts("all arrived");
	MPI_Finalize();
	return 0;
}
