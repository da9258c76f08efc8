/*
 * Two stretches of a long trace's traffic, to set its clock by. A line needs two points, and both
 * ends of a message must be read, so all hosts take the first at one time of day and the second at
 * their ends.
 */
#ifndef VS_REPLAY_CTF_SAMPLE_H
#define VS_REPLAY_CTF_SAMPLE_H

#include "replay/ctf/folder.h"

/* Readings of the host's clock, or -1 for a trace that is short. */
struct vs_sample_times {
	int64_t early; /* where this host would have the first stretch begin */
	int64_t late;  /* where its second begins */
};

struct vs_sample_times vs_sample_times_of(const struct vs_folder *folder);
/* All set-up, and both stretches. The first begins at `from`, or as soon after as there is any. */
struct vs_stream_files vs_sample_of(const struct vs_folder *folder, int64_t from);

#endif
