/* A recorded trace, as one stream of all its processes' events in order of time. */
#ifndef VS_REPLAY_TRACE_H
#define VS_REPLAY_TRACE_H

#include "replay/event.h"
#include "replay/text.h"

struct vs_trace;

/* On failure returns NULL, and in `*problem` a sentence that belongs to `pool`. */
struct vs_trace *vs_trace_open(const char *path, struct vs_pool *pool, const char **problem);
void vs_trace_close(struct vs_trace *trace);

/* Each source's first event. For use before vs_trace_next(). */
size_t vs_trace_sources(const struct vs_trace *trace);
const struct vs_event *vs_trace_first(const struct vs_trace *trace, size_t source);

/* NULL at the end. */
const struct vs_event *vs_trace_next(struct vs_trace *trace);

/* A trace that is still being recorded ends at the moment it was opened. Else this is -1. */
int64_t vs_trace_live_until(const struct vs_trace *trace);

/* What could not be read so far, a sentence each; NULL past the last. */
const char *vs_trace_damage(const struct vs_trace *trace, size_t index);

#endif
