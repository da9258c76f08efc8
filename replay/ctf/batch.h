/* Decoded events in one block of memory, as a thread or a process hands them to another. */
#ifndef VS_REPLAY_CTF_BATCH_H
#define VS_REPLAY_CTF_BATCH_H

#include "replay/ctf/event.h"
#include "replay/ctf/metadata.h"

/* What is known of an input so far. Its times are readings of its clock, or -1. */
struct vs_input_facts {
	struct vs_stream_clock clock;
	int64_t dropped_until;
	bool is_cut;			/* by the catalog's `recent_bytes` */
	int64_t early, late;		/* as in sample.h; -1 if it is short, and so read whole */
	uint64_t packets, packets_read; /* in this pass */
};

struct vs_batch {
	size_t input; /* its number, where batches of several inputs share a way */
	struct vs_input_facts facts;
	bool is_last;

	size_t room, events, notes; /* bytes; the notes follow the events */
	uintptr_t origin;	    /* where the events' pointers take `bytes` to be */
	char bytes[] __attribute__((aligned(8)));
};

/* As much of the event as its kind needs, and then its strings and sequences. */
struct vs_batch_entry {
	size_t size;
	struct vs_event event;
};

/* The last event may be copied as a whole struct, so this much must follow it. */
#define VS_BATCH_SLACK sizeof(struct vs_batch_entry)

/* Empties one, or with NULL makes one, for about so many bytes. free() it. */
struct vs_batch *vs_batch_renew(struct vs_batch *batch, size_t bytes);
/* Both may move it. No event may follow a note. */
void vs_batch_add(struct vs_batch **batch, const struct vs_event *event);
void vs_batch_add_note(struct vs_batch **batch, const char *text);

static inline size_t vs_batch_size(const struct vs_batch *batch)
{
	return sizeof(*batch) + batch->events + batch->notes;
}

/* Makes the pointers of a copy good. */
void vs_batch_settle(struct vs_batch *batch);
/* The first for NULL; NULL after the last. */
const char *vs_next_note(const struct vs_batch *batch, const char *note);

/* A reader's place among the batches of one input. Starts out zeroed. */
struct vs_cursor {
	char *at, *end;
	bool is_last;
};

static inline void vs_cursor_enter(struct vs_cursor *cursor, struct vs_batch *batch)
{
	*cursor = (struct vs_cursor){ batch->bytes, batch->bytes + batch->events, batch->is_last };
}

static inline bool vs_cursor_needs_batch(const struct vs_cursor *cursor)
{
	return cursor->at == cursor->end && !cursor->is_last;
}

/* NULL at the end of its batch. */
static inline struct vs_event *vs_cursor_next(struct vs_cursor *cursor)
{
	struct vs_batch_entry *entry = (struct vs_batch_entry *)cursor->at;

	if (cursor->at == cursor->end)
		return NULL;
	cursor->at += entry->size;
	for (int line = 0; line < 3; line++)
		__builtin_prefetch(cursor->at + (ptrdiff_t)line * 64);
	return &entry->event;
}

#endif
