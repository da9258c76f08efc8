/*
 * Rings and traces drop their oldest traffic, while a call or a request may stay open for days. So
 * each time that a thread has filled a part of its ring, it writes those again: a checkpoint.
 */
#ifndef VS_INTERPOSE_CHECKPOINTS_H
#define VS_INTERPOSE_CHECKPOINTS_H

#include "interpose/emit.h"

/* So many events must be written for each open request before all are restated, at two apiece. */
#define VS_EVENTS_PER_RESTATED 8

/* Where an event was first written, for when it is restated. */
struct vs_origin {
	uint64_t stamp;
	uint32_t seq;
};

/* Of the event that this thread has just emitted. */
static inline struct vs_origin vs_origin_of(uint32_t seq)
{
	return (struct vs_origin){ vs_latest_stamp(), seq };
}

/* Emits a marker, and then `event` with the `tid` and `call` that it has. */
void vs_restate(const struct vs_origin *origin, enum vs_event_id id, struct vs_head *event);

/* Has each layer restate what is open, once vs_checkpoint_is_due(). With no lock held. */
void vs_checkpoint(void);

#endif
