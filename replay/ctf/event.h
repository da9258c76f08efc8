/* A decoded event. Its strings and sequences are valid until the next one is read. */
#ifndef VS_REPLAY_CTF_EVENT_H
#define VS_REPLAY_CTF_EVENT_H

#include "replay/clock/clocks.h"
#include "tracepoints/events.h"

struct vs_event {
	enum vs_event_id id; /* VS_EVENT_IDS for one that a later release added */
	size_t source;	     /* numbers the trace's processes from 0 */
	int64_t time;	     /* nanoseconds since the trace began */
	int64_t clock_shift; /* added to a field in `_ns`, it gives such a time */
	uint32_t lost;	     /* events of this source that are missing just before this one */
	uint32_t wrapped;    /* and those that were given up on purpose, to bound the trace */
	/* The gap is one thread's, and lies before a gap of the process that was seen earlier. */
	bool is_old_gap;
	bool may_repeat; /* it restates something, and only the model can tell whether that is news
			  */
	/* If it only restates an earlier event: that one's `seq` and time. Else 0. */
	uint32_t first_seq;
	int64_t first_time;
	union vs_payload as;
};

/* The `site` field of any event, or 0. */
uint32_t vs_event_site(const struct vs_event *event);
/* With its strings and sequences. free() it. */
struct vs_event *vs_event_copy(const struct vs_event *event);

#endif
