/* One-sided accesses: large and scattered ones, contended locks, and targets that do not help. */
#include "tests/mpi/jobs/strain/strain.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

enum { THREADS = 2, REGIONS = 150 };

static int after(int rank)
{
	return (rank + 1) % size_of(WORLD);
}

static MPI_Win zeroed_window(size_t bytes, void *base)
{
	MPI_Win win;

	MPI_Win_allocate((MPI_Aint)bytes, 1, MPI_INFO_NULL, WORLD, base, &win);
	memset(*(void **)base, 0, bytes);
	MPI_Barrier(WORLD);
	return win;
}

/* In one piece, and then into every other block of 512 bytes. */
void puts_and_gets(long bytes)
{
	int rank = rank_in(WORLD), count = (int)(bytes / 512) * 512, size = size_of(WORLD);
	char *out = fill(malloc((size_t)count), (size_t)count, (uint64_t)rank),
	     *in = malloc((size_t)count), *base;
	MPI_Win win = zeroed_window(3 * (size_t)count, &base);
	MPI_Datatype blocks;

	MPI_Type_vector(count / 512, 512, 1024, MPI_BYTE, &blocks);
	MPI_Type_commit(&blocks);
	MPI_Win_fence(0, win);
	MPI_Put(out, count, MPI_BYTE, after(rank), 0, count, MPI_BYTE, win);
	MPI_Put(out, count, MPI_BYTE, after(rank), count, 1, blocks, win);
	MPI_Win_fence(0, win);
	CHECK(holds(base, (size_t)count, (uint64_t)(rank + size - 1) % (uint64_t)size));
	MPI_Get(in, count, MPI_BYTE, after(after(rank)), count, 1, blocks, win);
	MPI_Win_fence(0, win);
	CHECK(holds(in, (size_t)count, (uint64_t)after(rank)));
	MPI_Get(in, count, MPI_BYTE, after(rank), 0, count, MPI_BYTE, win);
	MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
	CHECK(holds(in, (size_t)count, (uint64_t)rank));
	MPI_Win_free(&win);
	MPI_Type_free(&blocks);
	free(in);
	free(out);
}

/* Writers raise two words one after the other, and no reader may see them differ. */
void locks(long rounds)
{
	long *base, words[2];
	MPI_Win win = zeroed_window(sizeof(words), &base);

	for (long round = 0; round < 2 * rounds; round++) {
		bool writes = (round + rank_in(WORLD)) % 2;

		MPI_Win_lock(writes ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, 0, 0, win);
		for (int i = 0; i < 2; i++) {
			MPI_Get(&words[i], 1, MPI_LONG, 0, 8L * i, 1, MPI_LONG, win);
			MPI_Win_flush(0, win);
			words[i] += writes;
			if (writes)
				MPI_Put(&words[i], 1, MPI_LONG, 0, 8L * i, 1, MPI_LONG, win);
		}
		MPI_Win_unlock(0, win);
		CHECK(words[0] == words[1]);
	}
	MPI_Barrier(WORLD);
	CHECK(rank_in(WORLD) || base[1] == rounds * size_of(WORLD));
	MPI_Win_free(&win);
}

struct adder {
	MPI_Win win;
	long rounds;
};

/* The device's atomics and the sums under a lock meet in the first word; swaps raise the third. */
static void *add(void *argument)
{
	const struct adder *adder = argument;
	long old, seen = 0;

	for (long round = 0; round < adder->rounds; round++) {
		MPI_Fetch_and_op(&(long){ 1 }, &old, MPI_LONG, 0, 0, MPI_SUM, adder->win);
		MPI_Accumulate((long[]){ 1, 1 }, 2, MPI_LONG, 0, 0, 2, MPI_LONG, MPI_SUM,
			       adder->win);
		MPI_Win_flush(0, adder->win);
		do {
			old = seen;
			MPI_Compare_and_swap(&(long){ old + 1 }, &old, &seen, MPI_LONG, 0, 16,
					     adder->win);
			MPI_Win_flush(0, adder->win);
		} while (seen != old);
	}
	return NULL;
}

void atomics(long rounds)
{
	long *base, total = rounds * THREADS * size_of(WORLD);
	struct adder adder = { zeroed_window(3 * sizeof(long), &base), rounds };
	pthread_t threads[THREADS];

	MPI_Win_lock_all(0, adder.win);
	for (int i = 0; i < THREADS; i++)
		CHECK(!pthread_create(&threads[i], NULL, add, &adder));
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	MPI_Win_unlock_all(adder.win);
	MPI_Barrier(WORLD);
	CHECK(rank_in(WORLD) || (base[0] == 2 * total && base[1] == total && base[2] == total));
	MPI_Win_free(&adder.win);
}

/* Each round has the same addresses under new keys, and one put spans all regions. */
void attach(long rounds)
{
	static uint64_t cells[REGIONS], out[REGIONS];
	int rank = rank_in(WORLD), before = (rank + size_of(WORLD) - 1) % size_of(WORLD);
	MPI_Aint own, theirs;
	MPI_Win win;

	MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win);
	MPI_Get_address(cells, &own);
	MPI_Win_lock_all(0, win);
	for (uint64_t round = 0; round < (uint64_t)rounds; round++) {
		for (int i = 0; i < REGIONS; i++)
			MPI_Win_attach(win, &cells[i * 7 % REGIONS], sizeof(*cells));
		MPI_Sendrecv(&own, 1, MPI_AINT, before, 0, &theirs, 1, MPI_AINT, after(rank), 0,
			     WORLD, MPI_STATUS_IGNORE);
		MPI_Put(fill(out, sizeof(out), round), sizeof(out), MPI_BYTE, after(rank), theirs,
			sizeof(out), MPI_BYTE, win);
		MPI_Win_flush_all(win);
		MPI_Barrier(WORLD);
		CHECK(holds(cells, sizeof(cells), round));
		for (int i = 0; i < REGIONS; i++)
			MPI_Win_detach(win, &cells[i]);
	}
	MPI_Win_unlock_all(win);
	MPI_Win_free(&win);
}

/* Rank 0 makes no call until the others have locked, added and unlocked that often. */
void passive(long rounds)
{
	volatile long *sum;
	MPI_Win win = zeroed_window(sizeof(*sum), &sum);

	for (long round = 0; rank_in(WORLD) && round < rounds; round++) {
		MPI_Win_lock(round % 2 ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, 0, 0, win);
		MPI_Accumulate(&(long){ 1 }, 1, MPI_LONG, 0, 0, 1, MPI_LONG, MPI_SUM, win);
		MPI_Win_unlock(0, win);
	}
	while (!rank_in(WORLD) && *sum < rounds * (size_of(WORLD) - 1))
		usleep(1000);
	MPI_Win_free(&win);
}

/* This one hangs: the software device of a stopped process answers nothing. */
void stopped(long bytes)
{
	char *base, *out = calloc(1, (size_t)bytes);
	MPI_Win win = zeroed_window((size_t)bytes, &base);

	MPI_Win_lock_all(0, win);
	MPI_Barrier(WORLD);
	if (rank_in(WORLD))
		raise(SIGSTOP);
	for (;; usleep(1000)) {
		MPI_Put(out, (int)bytes, MPI_BYTE, 1, 0, (int)bytes, MPI_BYTE, win);
		MPI_Win_flush(1, win);
	}
}
