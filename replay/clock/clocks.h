/*
 * The clocks of a job's hosts. Each is set, in offset and drift, so that no effect on one host
 * comes before its cause on another.
 */
#ifndef VS_REPLAY_CLOCK_CLOCKS_H
#define VS_REPLAY_CLOCK_CLOCKS_H

#include "base/memory.h"

#include <stdint.h>

/* Clock readings are cut to this, so that sums of them stay in range whatever a trace holds. */
#define VS_TIME_MASK ((1ULL << 61) - 1)
#define VS_UNBOUNDED INT64_MAX

/* From the first of some times to the last. Starts out zeroed. */
struct vs_time_range {
	int64_t from, to;
	bool has_any;
};

struct vs_clock {
	size_t number;
	int64_t shift; /* from its readings to the trace's time, by its host's time of day */
	/* What vs_set_clocks() adds to such a time: the offset, and the drift for each nanosecond.
	 */
	int64_t offset;
	double drift;
	bool is_set_by_others; /* it is not the reference */
	int64_t uncertainty;   /* either way, against the reference; or VS_UNBOUNDED */
	uint64_t evidence;     /* pairs of cause and effect that it is in */
	struct vs_time_range sent, received; /* of those that are messages */
};

struct vs_clocks {
	VS_ARRAY(struct vs_clock *) all;
	struct vs_map links;
};

struct vs_clock *vs_add_clock(struct vs_clocks *clocks, int64_t shift);
void vs_clocks_clear(struct vs_clocks *clocks);

int64_t vs_clock_time(const struct vs_clock *clock, int64_t reading);

/* The times are vs_clock_time()'s, before any clock is set. */
void vs_note_cause(struct vs_clocks *clocks, struct vs_clock *from, int64_t cause,
		   struct vs_clock *to, int64_t effect);
/* The same for a message, which binds clocks far more tightly than a file does. */
void vs_note_message(struct vs_clocks *clocks, struct vs_clock *from, int64_t sent,
		     struct vs_clock *to, int64_t received);
/* Whether messages went both ways over at least that span, so that its drift is known. */
bool vs_is_pinned(const struct vs_clock *clock, int64_t span);
/* The reference is the one with the most evidence. */
void vs_set_clocks(struct vs_clocks *clocks);

/* How far apart two times may be and yet have been in either order. Either clock may be NULL. */
int64_t vs_leeway(const struct vs_clock *a, const struct vs_clock *b);

#endif
