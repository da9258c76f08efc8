#include "replay/ctf/batch.h"

#include "tracepoints/copying.h"

#include <string.h>

/* A batch is full once it has passed its size, and few events are longer than this. */
#define MARGIN 1024

static struct vs_batch *resize(struct vs_batch *batch, size_t room)
{
	batch = realloc(batch, sizeof(*batch) + room + VS_BATCH_SLACK);
	if (!batch)
		vs_out_of_memory();
	batch->room = room;
	return batch;
}

struct vs_batch *vs_batch_renew(struct vs_batch *batch, size_t bytes)
{
	batch = batch ?: resize(NULL, bytes + MARGIN);
	*batch = (struct vs_batch){ .room = batch->room, .origin = (uintptr_t)batch->bytes };
	return batch;
}

void vs_batch_settle(struct vs_batch *batch)
{
	uintptr_t distance = (uintptr_t)batch->bytes - batch->origin;
	struct vs_cursor cursor;

	vs_cursor_enter(&cursor, batch);
	for (struct vs_event *event; distance && (event = vs_cursor_next(&cursor));)
		vs_move_event(event->id, &event->as, distance);
	batch->origin = (uintptr_t)batch->bytes;
}

static char *make_room(struct vs_batch **batch, size_t size)
{
	size_t used = (*batch)->events + (*batch)->notes;

	if (used + size > (*batch)->room) {
		*batch = resize(*batch, used + size + MARGIN);
		vs_batch_settle(*batch);
	}
	return (*batch)->bytes + used;
}

void vs_batch_add(struct vs_batch **batch, const struct vs_event *event)
{
	size_t fixed = offsetof(struct vs_batch_entry, event.as) + vs_event_size(event->id);
	size_t size = fixed + vs_event_extent(event->id, &event->as);
	struct vs_batch_entry *entry = (struct vs_batch_entry *)make_room(batch, size);

	entry->size = size;
	memcpy(&entry->event, event, offsetof(struct vs_event, as));
	vs_copy_event(&entry->event.as, (char *)entry + fixed, event->id, &event->as);
	(*batch)->events += size;
}

void vs_batch_add_note(struct vs_batch **batch, const char *text)
{
	size_t size = strlen(text) + 1;

	memcpy(make_room(batch, size), text, size);
	(*batch)->notes += size;
}

const char *vs_next_note(const struct vs_batch *batch, const char *note)
{
	const char *first = batch->bytes + batch->events;

	note = note ? note + strlen(note) + 1 : first;
	return note < first + batch->notes ? note : NULL;
}
