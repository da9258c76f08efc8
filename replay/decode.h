/* From babeltrace's events to the schema's structs, by the names of events and fields. */
#ifndef VS_REPLAY_DECODE_H
#define VS_REPLAY_DECODE_H

#include "replay/event.h"
#include "replay/memory.h"

#include <babeltrace2/babeltrace.h>

/* One for each stream; starts out zeroed. */
struct vs_decoder {
	struct vs_map plans;
	VS_ARRAY(void *) sequences;
};

/* Fills `id` and `as`, which borrow from `from` and the decoder. False for another provider's. */
bool vs_decode(struct vs_decoder *decoder, const bt_event *from, struct vs_event *event);
void vs_decoder_clear(struct vs_decoder *decoder);

#endif
