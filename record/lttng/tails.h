/*
 * Finishes each process's trace from its buffers. The consumer writes only whole packets, and the
 * last one of a killed process never becomes whole. `lttng-crash` gets it out of the buffer.
 */
#ifndef VS_RECORD_LTTNG_TAILS_H
#define VS_RECORD_LTTNG_TAILS_H

#include <stdbool.h>

struct vs_sweeper {
	const char *scratch;
	/*
	 * NULL; or a folder of links that stands in for the part, and alone is written to. The
	 * buffers then stay.
	 */
	const char *stand_in;
	bool complained;
};

/* Finishes the processes that LTTng is done with, and keeps the others' metadata up to date. */
void vs_sweep(struct vs_sweeper *sweeper);

/* Finishes all. The daemons must be gone. */
void vs_sweep_all(struct vs_sweeper *sweeper);

#endif
