/* Which bytes of a CTF trace's file can be given to babeltrace. */
#ifndef VS_REPLAY_CTF_PACKETS_H
#define VS_REPLAY_CTF_PACKETS_H

#include "base/memory.h"
#include "format/layout.h"
#include "format/sums.h"

struct vs_span {
	off_t offset, length;
};

/* What tells a packet from the others of its CTF trace. */
struct vs_packet_name {
	uint64_t channel, began;
};

#define VS_MOST_UNDECODABLE 8

struct vs_undecodable {
	struct vs_packet_name packets[VS_MOST_UNDECODABLE];
	size_t count;
};

/* Starts out zeroed, but for the first four. free() the `at` of `good`. */
struct vs_checked_file {
	int fd;
	off_t size;
	struct vs_sums sums;
	const struct vs_undecodable *undecodable; /* or NULL */

	VS_ARRAY(struct vs_span) good;
	off_t good_bytes;
	bool has_events;
	bool is_unverified; /* some of the good bytes have no checksum */
};

/* Both fill in the rest. */
void vs_check_metadata(struct vs_checked_file *file);
void vs_check_stream(struct vs_checked_file *file);

/* The text of a metadata file, with or without packets; or NULL. free() it. */
char *vs_read_metadata(const char *path);

#endif
