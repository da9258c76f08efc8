/* The yardstick of the hooks' costs: 40 bytes, with the time, written to a mapped ring. */
#ifndef VS_TESTS_BENCH_BARE_H
#define VS_TESTS_BENCH_BARE_H

#include "journal/files.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { BURST = 4096, ROUNDS = 61, BARE_RECORDS = 1 << 16 };
/* After each burst, for the drainer to catch up. */
#define PAUSE_US 8000

struct bare_record {
	uint64_t number, stamp, values[3];
};

static inline void *map_ring(size_t record_size)
{
	return mmap(NULL, BARE_RECORDS * record_size, PROT_READ | PROT_WRITE,
		    MAP_SHARED | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
}

static inline void write_bare_burst(void)
{
	static struct bare_record *ring;
	static uint64_t written;

	if (!ring)
		ring = map_ring(sizeof(*ring));
	for (int i = 0; i < BURST; i++) {
		struct bare_record *record = &ring[written % BARE_RECORDS];

		record->stamp = vs_read_counter();
		record->values[0] = record->values[1] = record->values[2] = written;
		__atomic_store_n(&record->number, ++written, __ATOMIC_RELEASE);
	}
}

/* Nanoseconds for each of the BURST calls that `statement` makes. */
#define COST_OF(statement) \
	({ \
		uint64_t start = vs_now(); \
\
		statement; \
		(double)(vs_now() - start) / BURST; \
	})

static inline int by_value(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

static inline void print_median(const char *name, double costs[ROUNDS])
{
	qsort(costs, ROUNDS, sizeof(*costs), by_value);
	printf("%s: %f\n", name, costs[ROUNDS / 2]);
}

#endif
