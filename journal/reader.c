#include "journal/reader.h"

#include <sys/param.h>

/* A writer that is still overtaking the search will be found again the next time. */
#define MAX_SEARCHES 4

static bool get_at(struct vs_ring_reader *reader, uint64_t position)
{
	size_t offset = position & (reader->size - 1);

	return vs_get_record(&reader->entry, (const char *)(reader->header + 1) + offset,
			     reader->size - offset, position);
}

static uint64_t head_of(const struct vs_ring_reader *reader)
{
	return atomic_load_explicit(&reader->header->head, memory_order_acquire) & ~(uint64_t)7;
}

/* Moves to the first record in `bytes` from `position` on, if there is one. */
static bool search(struct vs_ring_reader *reader, uint64_t position, uint64_t bytes)
{
	for (uint64_t at = position; at - position < bytes; at += sizeof(uint64_t)) {
		if (get_at(reader, at)) {
			reader->position = at;
			return true;
		}
	}
	return false;
}

/* `head` may be anything, so only a record that is found moves the reader. */
static bool find_next(struct vs_ring_reader *reader, uint64_t head)
{
	uint64_t from = reader->position, ahead = head - from;
	uint64_t span = reader->keeps_distance ? reader->size / 2 : reader->size;

	/* The record that is being written may reach past the head. */
	if (head > from && ahead + MIN(VS_LARGEST_RECORD, reader->size / 4) > reader->size &&
	    search(reader, head - MIN(span, ahead), MIN(span, ahead))) {
		reader->overwritten += reader->position - from;
		return true;
	}
	if (!search(reader, from, MIN(ahead, reader->size)))
		return false;
	/* With a false head, the writer may only have overtaken the search. */
	if (get_at(reader, from))
		reader->position = from;
	reader->damaged += reader->position - from;
	return get_at(reader, reader->position);
}

static bool recover(struct vs_ring_reader *reader)
{
	uint64_t head = head_of(reader);

	for (int searches = 0; searches < MAX_SEARCHES; searches++) {
		if (get_at(reader, reader->position))
			return true;
		/* The head is stored after its record, so it may lag by one. */
		if ((head >= reader->before_latest && head <= reader->position) ||
		    head + 1 == reader->searched_head)
			return false;
		if (find_next(reader, head))
			return true;
		reader->searched_head = head + 1;
		head = head_of(reader);
	}
	return false;
}

bool vs_read_ring(struct vs_ring_reader *reader)
{
	uint64_t before = reader->position;

	do {
		if (!get_at(reader, reader->position) && !recover(reader))
			return false;
		reader->position += reader->entry.record.size;
	} while (reader->entry.record.writer == VS_PADDING);
	reader->before_latest = before;
	return true;
}

void vs_skip_to_latest(struct vs_ring_reader *reader, uint64_t bytes)
{
	uint64_t head = head_of(reader), span = MIN(bytes, reader->size) & ~(uint64_t)7;

	if (head > span && head - span > reader->position)
		search(reader, head - span, span);
}
