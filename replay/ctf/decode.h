/*
 * From babeltrace's events to the schema's structs, by the names of events and fields. The short
 * forms of forms.def become the events that they stand for.
 */
#ifndef VS_REPLAY_CTF_DECODE_H
#define VS_REPLAY_CTF_DECODE_H

#include "base/memory.h"
#include "replay/ctf/event.h"
#include "replay/ctf/metadata.h"

#include <babeltrace2/babeltrace.h>

/* An event's first so many members are read at once, as far as they are unsigned integers. */
#define VS_FIRST_MEMBERS 32

/* One for each graph; starts out zeroed. */
struct vs_decoder {
	struct vs_map plans;
	const struct vs_plan *recent[128]; /* by the class's id */
};

/* One for each stream; starts out zeroed. `event` has `id` and `as`, and borrows from the rest. */
struct vs_decoded {
	struct vs_event event;
	bool lacks_pid; /* in format 1, the process's id has yet to be added to its `tid` */

	const struct vs_plan *plan;
	const bt_field *payload;
	uint8_t entry, entries; /* of a list */
	struct vs_head head;	/* of a form that also ends its call */
	uint64_t sge[3];
	uint64_t words[VS_FIRST_MEMBERS];
	VS_ARRAY(void *) sequences;
};

/* False if it is not one of ours. The result borrows from `from`. */
bool vs_decode(struct vs_decoder *decoder, const bt_event *from, struct vs_decoded *to);
/* Steps on to the next event of a form that stands for several, if there is one. */
bool vs_decode_next_entry(struct vs_decoded *to);

void vs_decoded_clear(struct vs_decoded *decoded);
void vs_decoder_clear(struct vs_decoder *decoder);

#endif
