/*
 * An MPI job of two ranks, which prints a checksum of all that arrived. Only with an argument does
 * it make synchronous sends and a matched probe: over libfabric 1.17's shm or verbs, one or the
 * other hangs even untraced.
 */
#include <mpi.h>
#include <stdio.h>

enum { WORDS = 1 << 19, SIZES = 20 };

static unsigned own[WORDS], theirs[WORDS], sum;
static int rank;

static void add_up(int count)
{
	while (count--)
		sum = 33 * sum + theirs[count];
}

/* Each size once into a receive that waits, and once ahead of its receive. */
static void swap_every_size(__typeof__(&MPI_Send) send)
{
	for (int tag = 0; tag < SIZES; tag++) {
		int count = 1 << tag;
		MPI_Request early;

		MPI_Irecv(theirs, WORDS, MPI_UNSIGNED, 1 - rank, tag, MPI_COMM_WORLD, &early);
		send(own, count, MPI_UNSIGNED, 1 - rank, tag, MPI_COMM_WORLD);
		MPI_Wait(&early, MPI_STATUS_IGNORE);
		add_up(count);
		MPI_Isend(own, count, MPI_UNSIGNED, 1 - rank, SIZES + tag, MPI_COMM_WORLD, &early);
		MPI_Recv(theirs, WORDS, MPI_UNSIGNED, 1 - rank, SIZES + tag, MPI_COMM_WORLD,
			 MPI_STATUS_IGNORE);
		MPI_Wait(&early, MPI_STATUS_IGNORE);
		add_up(count);
	}
}

static void probe(void)
{
	MPI_Message found;
	MPI_Request send;

	MPI_Isend(own, 4, MPI_UNSIGNED, 1 - rank, 77, MPI_COMM_WORLD, &send);
	MPI_Mprobe(1 - rank, MPI_ANY_TAG, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
	MPI_Mrecv(theirs, 4, MPI_UNSIGNED, &found, MPI_STATUS_IGNORE);
	MPI_Wait(&send, MPI_STATUS_IGNORE);
	add_up(4);
}

static void use_a_window(void)
{
	unsigned *shared;
	MPI_Win window;

	MPI_Win_allocate(4096, sizeof(*shared), MPI_INFO_NULL, MPI_COMM_WORLD, &shared, &window);
	MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1 - rank, 0, window);
	MPI_Put(own, 1024, MPI_UNSIGNED, 1 - rank, 0, 1024, MPI_UNSIGNED, window);
	MPI_Win_flush(1 - rank, window);
	MPI_Accumulate(own, 8, MPI_UNSIGNED, 1 - rank, 0, 8, MPI_UNSIGNED, MPI_SUM, window);
	MPI_Win_flush(1 - rank, window);
	MPI_Get(theirs, 1024, MPI_UNSIGNED, 1 - rank, 0, 1024, MPI_UNSIGNED, window);
	MPI_Win_unlock(1 - rank, window);
	add_up(1024);
	MPI_Win_free(&window);
}

int main(int argc, char **argv)
{
	unsigned both;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	for (unsigned i = 0; i < WORDS; i++)
		own[i] = i * i + (unsigned)rank;
	swap_every_size(argc > 1 ? MPI_Ssend : MPI_Send);
	if (argc > 1)
		probe();
	use_a_window();
	MPI_Alltoall(own, WORDS / 2, MPI_UNSIGNED, theirs, WORDS / 2, MPI_UNSIGNED, MPI_COMM_WORLD);
	add_up(WORDS);
	MPI_Reduce(&sum, &both, 1, MPI_UNSIGNED, MPI_BXOR, 0, MPI_COMM_WORLD);
	if (!rank)
		printf("checksum %x\n", both);
	return MPI_Finalize();
}
