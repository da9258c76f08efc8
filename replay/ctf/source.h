/* Format 1: the events of one process, in the order that it emitted them, with its gaps counted. */
#ifndef VS_REPLAY_CTF_SOURCE_H
#define VS_REPLAY_CTF_SOURCE_H

#include "replay/ctf/graph.h"

/* Starts out zeroed, but for the first two. */
struct vs_source {
	VS_ARRAY(struct vs_stream *) streams;
	bool has_ring;

	struct vs_stream *latest;
	uint32_t pid, seq; /* of the latest event */
	int64_t time;
	bool has_traffic, has_gap;
	uint32_t setup_seq;
	uint32_t lost, wrapped; /* since the last event that was handed out */
	/* Events from the first on are known, and those up to the second have been restated. */
	uint32_t intact_from, restated_to;
};

/* The next event, with `time` as its own clock read it, or NULL at the end. */
struct vs_event *vs_source_next(struct vs_source *source);

#endif
