/* Long messages, and memory that changes under the registration cache. */
#include "tests/mpi/jobs/strain/strain.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static char *map(void *at, size_t bytes)
{
	char *memory = mmap(at, bytes, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | (at ? MAP_FIXED : 0), -1, 0);

	CHECK(memory != MAP_FAILED);
	/* Only to save time. */
	madvise(memory, bytes, MADV_HUGEPAGE);
	return memory;
}

/* Every other rank sends that many MiB to rank 0, all at once. */
void converge(long mebibytes)
{
	int senders = size_of(WORLD) - 1, rank = rank_in(WORLD);
	size_t bytes = mebibytes * MIB, total = rank ? bytes : senders * bytes;
	MPI_Request *requests = calloc(senders, sizeof(*requests));
	char *buffer = map(NULL, total);

	if (rank)
		fill(buffer, bytes, rank);
	MPI_Barrier(WORLD);
	if (rank)
		MPI_Send(buffer, bytes, MPI_BYTE, 0, 0, WORLD);
	for (int i = 0; !rank && i < senders; i++)
		MPI_Irecv(buffer + i * bytes, bytes, MPI_BYTE, i + 1, 0, WORLD, &requests[i]);
	MPI_Waitall(rank ? 0 : senders, requests, MPI_STATUSES_IGNORE);
	for (int i = 0; !rank && i < senders; i++)
		CHECK(holds(buffer + i * bytes, bytes, i + 1));
	munmap(buffer, total);
	free(requests);
}

/* The sender's pages are untouched but for a mark in each MiB, so they take no memory. */
void huge(long mebibytes)
{
	size_t bytes = mebibytes * MIB;
	char *buffer = map(NULL, bytes);
	MPI_Count received;
	MPI_Status status;

	if (rank_in(WORLD) == 0) {
		madvise(buffer, bytes, MADV_NOHUGEPAGE);
		for (long i = 0; i < mebibytes; i++)
			fill(buffer + (i + 1) * MIB - 8, 8, i + 1);
		MPI_Send(buffer, bytes / 8, MPI_UINT64_T, 1, 0, WORLD);
	} else if (rank_in(WORLD) == 1) {
		MPI_Recv(buffer, bytes / 8, MPI_UINT64_T, 0, 0, WORLD, &status);
		MPI_Get_elements_x(&status, MPI_BYTE, &received);
		CHECK(received == (MPI_Count)bytes);
		for (long i = 0; i < mebibytes; i++)
			CHECK(holds(buffer + (i + 1) * MIB - 8, 8, i + 1));
	}
	munmap(buffer, bytes);
}

static void broadcast(char *buffer, size_t bytes, long round)
{
	int root = (int)(round % size_of(WORLD));

	fill(buffer, bytes, rank_in(WORLD) == root ? round + 1 : 0);
	MPI_Bcast(buffer, bytes, MPI_BYTE, root, WORLD);
	CHECK(holds(buffer, bytes, round + 1));
}

/* The same addresses get new pages, in each of the ways there are. */
void remap(long rounds)
{
	char *buffer = map(NULL, MIB);

	for (long round = 0; round < rounds; round++) {
		char *block = malloc(MIB << round % 3);

		broadcast(block, MIB, round);
		free(block);
		broadcast(buffer, MIB, round);
		broadcast(buffer, MIB, round + size_of(WORLD));
		if (round % 3 == 0)
			map(buffer + MIB / 2, MIB / 4);
		else if (round % 3 == 1)
			CHECK(!madvise(buffer, MIB, MADV_DONTNEED));
		else
			CHECK(mremap(map(NULL, MIB), MIB, MIB, MREMAP_MAYMOVE | MREMAP_FIXED,
				     buffer) == buffer);
	}
	munmap(buffer, MIB);
}

/* The child reads and overwrites its copy of the buffer, while the parent goes on with its own. */
void forks(long rounds)
{
	char *buffer = malloc(MIB);

	for (long round = 0; round < rounds; round++) {
		int status;
		pid_t child;

		broadcast(buffer, MIB, round);
		child = fork();
		if (!child)
			_exit(!holds(buffer, MIB, round + 1) || !fill(buffer, MIB, 0));
		broadcast(buffer, MIB, round + 1);
		CHECK(waitpid(child, &status, 0) == child && !status);
		/* NOLINTNEXTLINE(cert-env33-c): it is the call under test. */
		CHECK(WEXITSTATUS(system("exit 3")) == 3);
		broadcast(buffer, 8, round);
	}
	free(buffer);
}
