/*
 * Many streams of bytes in one file. Each is written from start to end and then read once, and
 * takes one small block of memory however long it grows.
 */
#ifndef VS_INSPECT_EXPORT_SPOOL_H
#define VS_INSPECT_EXPORT_SPOOL_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

struct vs_spool {
	int fd;
	off_t size;
	int error; /* the errno of the first failure */
};

/* Starts out zeroed. */
struct vs_spooled {
	struct vs_block *block;
	size_t used; /* of the block */
	off_t first, place;
	size_t length; /* what has been written and not read */
};

void vs_spool_write(struct vs_spool *spool, struct vs_spooled *stream, const void *bytes,
		    size_t count);
/* Turns from writing to reading. */
void vs_spool_rewind(struct vs_spool *spool, struct vs_spooled *stream);
/* False at the stream's end, or on an error. */
bool vs_spool_read(struct vs_spool *spool, struct vs_spooled *stream, void *bytes, size_t count);
void vs_spooled_clear(struct vs_spooled *stream);

#endif
