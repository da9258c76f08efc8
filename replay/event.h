/* A decoded event. Its strings and sequences are valid until the next one is read. */
#ifndef VS_REPLAY_EVENT_H
#define VS_REPLAY_EVENT_H

#include "tracepoints/events.h"

/* Clock readings are cut to this, so that sums of them stay in range whatever a trace holds. */
#define VS_TIME_MASK ((1ULL << 61) - 1)

struct vs_event {
	enum vs_event_id id; /* VS_EVENT_IDS for one that a later release added */
	size_t source;	     /* numbers the trace's processes from 0 */
	int64_t time;	     /* nanoseconds since the trace began */
	int64_t clock_shift; /* added to a field in `_ns`, it gives such a time */
	uint32_t lost;	     /* events of this source that are missing just before this one */
	uint32_t wrapped;    /* and those that its ring has given up on purpose */
	/* If it only restates an event that is missing: that one's `seq` and time. Else 0. */
	uint32_t first_seq;
	int64_t first_time;
	union vs_payload as;
};

#endif
