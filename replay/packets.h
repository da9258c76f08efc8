/* Which bytes of a CTF trace's file can be given to babeltrace. For repair.c. */
#ifndef VS_REPLAY_PACKETS_H
#define VS_REPLAY_PACKETS_H

#include "format/layout.h"
#include "format/sums.h"
#include "replay/memory.h"

struct vs_span {
	off_t offset, length;
};

/* Starts out zeroed, but for the first three. free() the `at` of `good`. */
struct vs_checked_file {
	int fd;
	off_t size;
	struct vs_sums sums;

	VS_ARRAY(struct vs_span) good;
	off_t good_bytes;
	bool has_events;
	bool is_unverified; /* some of the good bytes have no checksum */
};

/* Both fill in the rest. */
void vs_check_metadata(struct vs_checked_file *file);
void vs_check_stream(struct vs_checked_file *file);

#endif
