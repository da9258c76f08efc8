/*
 * The events of one process, in the order that it emitted them. Each process has a babeltrace
 * graph of its own, so that damage to one costs no other its events.
 */
#ifndef VS_REPLAY_SOURCE_H
#define VS_REPLAY_SOURCE_H

#include "replay/event.h"

#include <babeltrace2/babeltrace.h>

struct vs_source;

struct vs_source_clock {
	unsigned long long id; /* the same for processes of one boot of one host */
	int64_t epoch_offset;  /* from its readings to the time of day */
};

/* NULL if babeltrace refuses the folder. */
struct vs_source *vs_source_open(const bt_plugin *ctf, const char *folder, bool has_ring);
void vs_source_close(struct vs_source *source);

/* The next event, with `time` as its own clock read it, or NULL at the end. */
struct vs_event *vs_source_next(struct vs_source *source);
/* Known once there has been an event. */
struct vs_source_clock vs_source_clock(const struct vs_source *source);
/* Whether a stream ended in something that could not be decoded. */
bool vs_source_broke(const struct vs_source *source);

#endif
