/*
 * What a process has done since it began, kept on its status page. Rings overwrite their oldest
 * records, and the drainer does not see them all, so only the rank itself can count the whole run.
 */
#ifndef VS_JOURNAL_TOTALS_H
#define VS_JOURNAL_TOTALS_H

#include "tracepoints/events.h"

/* The first writers have a set each. All others share the last, and add to it atomically. */
#define VS_TOTALS_SETS 4

struct __attribute__((aligned(64))) vs_totals {
	uint64_t messages_sent, bytes_sent, messages_received, bytes_received, collectives;
	uint64_t sends, send_bytes, receives; /* work requests */
	struct vs_function_totals {
		uint64_t calls, bytes;
	} functions[VS_MPI_FUNCTIONS];
};

#endif
