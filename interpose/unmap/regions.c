/*
 * Starts and ends are sorted apart. The ranges that overlap [a, b) are those that start before b,
 * less those that end by a; so two binary searches count them.
 */
#include "interpose/unmap/regions.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define FIRST_ROOM 64

/* The innermost lock. Nothing is allocated while it is held. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t *starts, *ends; /* two halves of one allocation */
static size_t count, room;

static size_t count_below(const uint64_t *sorted, uint64_t limit)
{
	size_t low = 0, high = count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (sorted[middle] < limit)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static uint64_t end_of(uint64_t addr, uint64_t length)
{
	return addr + length < addr ? UINT64_MAX : addr + length;
}

static bool grow(void)
{
	size_t larger = room ? 2 * room : FIRST_ROOM;
	uint64_t *old = starts, *grown = calloc(2 * larger, sizeof(*grown));

	if (!grown)
		return false;
	if (count) {
		memcpy(grown, starts, count * sizeof(*grown));
		memcpy(grown + larger, ends, count * sizeof(*grown));
	}
	pthread_mutex_lock(&lock);
	starts = grown;
	ends = grown + larger;
	room = larger;
	pthread_mutex_unlock(&lock);
	free(old);
	return true;
}

static void insert(uint64_t *sorted, uint64_t value)
{
	size_t at = count_below(sorted, value);

	memmove(sorted + at + 1, sorted + at, (count - at) * sizeof(*sorted));
	sorted[at] = value;
}

static void erase(uint64_t *sorted, uint64_t value)
{
	size_t at = count_below(sorted, value);

	memmove(sorted + at, sorted + at + 1, (count - at - 1) * sizeof(*sorted));
}

bool vs_regions_add(uint64_t addr, uint64_t length)
{
	if (count == room && !grow())
		return false;
	pthread_mutex_lock(&lock);
	insert(starts, addr);
	insert(ends, end_of(addr, length));
	count++;
	pthread_mutex_unlock(&lock);
	return true;
}

void vs_regions_remove(uint64_t addr, uint64_t length)
{
	pthread_mutex_lock(&lock);
	erase(starts, addr);
	erase(ends, end_of(addr, length));
	count--;
	pthread_mutex_unlock(&lock);
}

bool vs_regions_overlap(uint64_t addr, uint64_t length)
{
	bool overlaps;

	pthread_mutex_lock(&lock);
	overlaps = length &&
		   count_below(starts, end_of(addr, length)) > count_below(ends, end_of(addr, 1));
	pthread_mutex_unlock(&lock);
	return overlaps;
}

void vs_regions_after_fork(void)
{
	lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}
