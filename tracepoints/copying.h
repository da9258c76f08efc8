/* Copies of events that own their strings and sequences. */
#ifndef VS_TRACEPOINTS_COPYING_H
#define VS_TRACEPOINTS_COPYING_H

#include "tracepoints/events.h"

/* Of its struct; and of all that the struct points to. Both are multiples of 8. */
size_t vs_event_size(enum vs_event_id id);
size_t vs_event_extent(enum vs_event_id id, const void *event);

/* Copies the struct to `to`, and all that it points to into `room`. */
void vs_copy_event(void *to, char *room, enum vs_event_id id, const void *event);
/* For a copy that has been moved by so many bytes, with its room. */
void vs_move_event(enum vs_event_id id, void *event, uintptr_t distance);

#endif
