/*
 * Decoding on other threads, a little ahead of the analysis. Each thread has some of the processes,
 * and if need be a table of descriptors to itself, as every stream keeps its file open.
 */
#ifndef VS_REPLAY_FEED_H
#define VS_REPLAY_FEED_H

#include "replay/catalog.h"
#include "replay/graph.h"

struct vs_feed;

/* What is known of a process once vs_feed_next() has been called for it. */
struct vs_feed_state {
	struct vs_stream_clock clock;
	bool broke; /* babeltrace refused it, or a stream ended in something undecodable */
};

/* The folders are one process's each, and must outlast the feed. */
struct vs_feed *vs_feed_start(struct vs_catalog *catalog, const char *const *folders, size_t count);
void vs_feed_stop(struct vs_feed *feed);

/* As vs_source_next(). The event is the caller's until the next call for that process. */
struct vs_event *vs_feed_next(struct vs_feed *feed, size_t number);
struct vs_feed_state vs_feed_state(const struct vs_feed *feed, size_t number);
/* The part of all packets that has been handed out. */
double vs_feed_progress(const struct vs_feed *feed);

#endif
