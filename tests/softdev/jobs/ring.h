/*
 * A ring of processes. In each round a rank writes a block to its right neighbour, reads it back,
 * adds to a counter there, and sends it a message; and every byte is checked. The ranks meet on a
 * board in anonymous shared memory, so that a run needs no file.
 */
#ifndef VS_TESTS_SOFTDEV_RING_H
#define VS_TESTS_SOFTDEV_RING_H

#include <stdbool.h>
#include <stdint.h>

#define MAX_THREADS 4

struct settings {
	int ranks, threads; /* each thread has QPs of its own */
	int rounds;	    /* 0: until a request fails */
	int size;	    /* of the largest block */
	int timeout, retries;
	bool events; /* sleep on a completion channel, and do not spin */
};

/* What one thread of a rank shows the others. */
struct card {
	uint32_t right_qpn, left_qpn, rkey;
	uint64_t address;
	int received; /* once it has ended */
	_Atomic enum stage { STARTED, PUBLISHED, CONNECTED, OVER } stage;
};

extern struct settings settings;
extern struct card (*board)[MAX_THREADS];

enum { RANK_DONE, RANK_BROKEN, RANK_RETRY_EXCEEDED, RANK_OTHER_STATUS };

/* Says on stdout why, unless it returns RANK_DONE. */
int run_rank(int rank);

#endif
