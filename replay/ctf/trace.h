/* A recorded trace, as one stream of all its processes' events in order of time. */
#ifndef VS_REPLAY_CTF_TRACE_H
#define VS_REPLAY_CTF_TRACE_H

#include "replay/clock/clocks.h"
#include "replay/ctf/catalog.h"
#include "replay/ctf/event.h"

struct vs_trace;

/*
 * `recover` and `recent_bytes` are the catalog's. On failure returns NULL, and in `*problem` a
 * sentence that belongs to `pool`.
 */
struct vs_trace *vs_trace_open(char *const *paths, size_t count, vs_recover_fn *recover,
			       uint64_t recent_bytes, struct vs_pool *pool, const char **problem);
void vs_trace_close(struct vs_trace *trace);

const struct vs_catalog *vs_trace_catalog(const struct vs_trace *trace);
struct vs_clocks *vs_trace_clocks(struct vs_trace *trace);

/* Each source's first event, for use at once and before vs_trace_next(); its part; its clock. */
size_t vs_trace_sources(const struct vs_trace *trace);
const struct vs_event *vs_trace_first(struct vs_trace *trace, size_t source);
size_t vs_trace_part(const struct vs_trace *trace, size_t source);
struct vs_clock *vs_trace_clock(const struct vs_trace *trace, size_t source);

/* `report` is told now and then what part of the reading is done, over all its passes. */
void vs_trace_on_progress(struct vs_trace *trace, void (*report)(double part));
/* NULL at the end. */
const struct vs_event *vs_trace_next(struct vs_trace *trace);
/*
 * The hosts' next events wait in a heap. This is the one that has just come to that level of it, or
 * NULL. Its turn comes after some 2^level others.
 */
const struct vs_event *vs_trace_risen(const struct vs_trace *trace, unsigned level);
/* Takes the latest event back, to come after the next of another host; if by `most` at most. */
bool vs_trace_postpone(struct vs_trace *trace, int64_t most);
/* By how much the latest event comes after its own time, as it or an earlier one was postponed. */
int64_t vs_trace_delay(const struct vs_trace *trace);

/*
 * The first pass over a long trace with several clocks has only the two stretches of sample.h. This
 * is then how far apart they lie, and else -1.
 */
int64_t vs_trace_sample_span(const struct vs_trace *trace);
/* When the second of them begins, by the clocks as they now are. */
int64_t vs_trace_sampled_from(const struct vs_trace *trace);
/* Starts a pass over all of it, by the clocks as they now are. `is_last` is for the progress. */
void vs_trace_rewind(struct vs_trace *trace, bool is_last);
/*
 * Until the next rewind, a source may run up to a millisecond ahead of the others. With thousands
 * of ranks that is much faster, as each one's model stays in the cache for many events.
 */
void vs_trace_read_roughly(struct vs_trace *trace);

/* What could not be read so far, a sentence each; NULL past the last. */
const char *vs_trace_damage(const struct vs_trace *trace, size_t index);

#endif
