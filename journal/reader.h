/*
 * Reading one ring while its writer goes on. Nothing in it is trusted: what is not a whole record
 * in its place is passed over, up to the next that is.
 */
#ifndef VS_JOURNAL_READER_H
#define VS_JOURNAL_READER_H

#include "journal/files.h"
#include "journal/record.h"

/* The caller sets `header` and `size`, also when the ring is replaced, and zeroes the rest. */
struct vs_ring_reader {
	struct vs_ring_header *header;
	size_t size; /* a power of two */
	uint64_t position;
	struct vs_entry entry;

	/* Added to when records are passed over. The caller may clear them. */
	uint64_t overwritten, damaged;
	/* The caller's to set: once overtaken, leave the writer half a turn, and not the next
	 * record. */
	bool keeps_distance;

	uint64_t before_latest; /* the position from which `entry` was found */
	uint64_t searched_head; /* one more than the head at which a search found nothing */
};

/* Puts the next record in `entry`. False if there is none as yet. */
bool vs_read_ring(struct vs_ring_reader *reader);

/* Goes on to the first record among the latest `bytes`. */
void vs_skip_to_latest(struct vs_ring_reader *reader, uint64_t bytes);

#endif
