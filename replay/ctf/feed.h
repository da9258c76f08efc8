/*
 * Decoding on other threads, a little ahead of the analysis. Each thread has some of the producers,
 * and if need be a table of descriptors to itself, as every stream keeps its file open.
 */
#ifndef VS_REPLAY_CTF_FEED_H
#define VS_REPLAY_CTF_FEED_H

#include "replay/ctf/batch.h"

#include <babeltrace2/babeltrace.h>

struct vs_producers {
	void *data;
	size_t count;
	size_t ahead; /* bytes that each may run ahead; or 0 for a few batches */
	size_t (*count_files)(void *data, size_t number);

	/* On the producer's thread, which first opens all that it has. */
	void (*open)(void *data, const bt_plugin *plugin, size_t first, size_t count);
	/* Adds to an empty batch until it has `bytes` of events, or is the last. */
	void (*fill)(void *data, size_t number, struct vs_batch **batch, size_t bytes);
	void (*close)(void *data, size_t number);
};

struct vs_feed;

struct vs_feed *vs_feed_start(const struct vs_producers *producers);
void vs_feed_stop(struct vs_feed *feed);
/* Not after its last. The batch is the caller's until the next call for that producer. */
struct vs_batch *vs_feed_take(struct vs_feed *feed, size_t number);

#endif
