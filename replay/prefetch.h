/*
 * With thousands of processes, each event finds its process's part of the model gone from the
 * cache. Programs repeat themselves, so what the process touched at the last such event is fetched
 * shortly before. The model says what it touches with VS_TOUCH. This changes nothing but the speed.
 */
#ifndef VS_REPLAY_PREFETCH_H
#define VS_REPLAY_PREFETCH_H

#include "replay/ctf/trace.h"

struct vs_prefetcher;

/* NULL if the trace has too few sources to gain. A thread has one at a time. */
struct vs_prefetcher *vs_prefetcher_new(const struct vs_trace *trace);
void vs_prefetcher_free(struct vs_prefetcher *prefetcher);

/* For each event that the trace has just given, before the model sees it. */
void vs_prefetch_for(struct vs_prefetcher *prefetcher, const struct vs_event *event);

#endif
