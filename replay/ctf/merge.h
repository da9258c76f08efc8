/* The streams of one CTF trace as one, in order of time. */
#ifndef VS_REPLAY_CTF_MERGE_H
#define VS_REPLAY_CTF_MERGE_H

#include "replay/ctf/graph.h"

/* Starts out zeroed. free() the `at` of `streams`. */
struct vs_merge {
	VS_ARRAY(struct vs_stream *) streams;
	struct vs_stream *latest;
	int64_t others; /* the time of the next event in any other stream */
};

/* With `only_setup`, it leaves out the streams of the traffic channel. */
void vs_merge_start(struct vs_merge *merge, struct vs_ctf *ctf, bool only_setup);
/* The next event as it was recorded, or NULL at the end. */
struct vs_event *vs_merge_next(struct vs_merge *merge);

#endif
