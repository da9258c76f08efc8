#include "inspect/export/spool.h"

#include "base/memory.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define BLOCK_BYTES 8192

/* A block's place in the file is set aside when the one before it is written. */
struct vs_block {
	off_t next;
	char bytes[BLOCK_BYTES - sizeof(off_t)];
};

static off_t set_aside(struct vs_spool *spool)
{
	spool->size += BLOCK_BYTES;
	return spool->size - BLOCK_BYTES;
}

/* Only the write after a short one says what is wrong. */
static void store(struct vs_spool *spool, const struct vs_spooled *stream)
{
	for (ssize_t done = 0, more; !spool->error && done < BLOCK_BYTES; done += more) {
		more = pwrite(spool->fd, (const char *)stream->block + done,
			      (size_t)(BLOCK_BYTES - done), stream->place + done);
		if (more <= 0)
			spool->error = more ? errno : EIO;
	}
}

static void load(struct vs_spool *spool, struct vs_spooled *stream, off_t place)
{
	ssize_t got = spool->error ? 0 : pread(spool->fd, stream->block, BLOCK_BYTES, place);

	if (got != BLOCK_BYTES && !spool->error)
		spool->error = got < 0 ? errno : EIO;
	stream->used = 0;
}

void vs_spool_write(struct vs_spool *spool, struct vs_spooled *stream, const void *bytes,
		    size_t count)
{
	if (!stream->block) {
		stream->block = VS_NEW(struct vs_block);
		stream->first = stream->place = set_aside(spool);
	}
	stream->length += count;
	for (size_t done = 0, part; done < count; done += part) {
		if (stream->used == sizeof(stream->block->bytes)) {
			stream->block->next = set_aside(spool);
			store(spool, stream);
			stream->place = stream->block->next;
			stream->used = 0;
		}
		part = MIN(count - done, sizeof(stream->block->bytes) - stream->used);
		memcpy(stream->block->bytes + stream->used, (const char *)bytes + done, part);
		stream->used += part;
	}
}

void vs_spool_rewind(struct vs_spool *spool, struct vs_spooled *stream)
{
	stream->used = 0;
	if (stream->place == stream->first)
		return;
	store(spool, stream);
	load(spool, stream, stream->first);
}

bool vs_spool_read(struct vs_spool *spool, struct vs_spooled *stream, void *bytes, size_t count)
{
	if (stream->length < count)
		return false;
	stream->length -= count;
	for (size_t done = 0, part; done < count; done += part) {
		if (stream->used == sizeof(stream->block->bytes))
			load(spool, stream, stream->block->next);
		part = MIN(count - done, sizeof(stream->block->bytes) - stream->used);
		memcpy((char *)bytes + done, stream->block->bytes + stream->used, part);
		stream->used += part;
	}
	return !spool->error;
}

void vs_spooled_clear(struct vs_spooled *stream)
{
	free(stream->block);
	*stream = (struct vs_spooled){ 0 };
}
