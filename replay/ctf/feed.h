/*
 * Decoding on other threads, a little ahead of the analysis. Each thread has some of the CTF
 * traces, and if need be a table of descriptors to itself, as every stream keeps its file open.
 */
#ifndef VS_REPLAY_CTF_FEED_H
#define VS_REPLAY_CTF_FEED_H

#include "replay/ctf/catalog.h"
#include "replay/ctf/graph.h"

struct vs_feed;

enum vs_feed_mode {
	VS_FEED_NOTHING,
	VS_FEED_PROCESS, /* as vs_source_next() */
	VS_FEED_HOST,	 /* as vs_merge_next() */
	VS_FEED_SETUP,	 /* the same, without the traffic channel */
};

/* One CTF trace. */
struct vs_feed_folder {
	const char *path;
	enum vs_feed_mode mode;
	bool has_ring;
	bool is_stripe; /* it is decoded a whole file ahead, while another stripe is read */
};

/* What is known of a folder once vs_feed_next() has been called for it. */
struct vs_feed_state {
	struct vs_stream_clock clock;
	bool broke; /* babeltrace refused it, or a stream ended in something undecodable */
};

/* The paths must outlast the feed. */
struct vs_feed *vs_feed_start(const struct vs_feed_folder *folders, size_t count);
void vs_feed_stop(struct vs_feed *feed);

/* NULL at the end. The event is the caller's until the next call for that folder. */
struct vs_event *vs_feed_next(struct vs_feed *feed, size_t number);
struct vs_feed_state vs_feed_state(const struct vs_feed *feed, size_t number);
/* The part of all packets that has been handed out. */
double vs_feed_progress(const struct vs_feed *feed);

#endif
