/* How much a CTF trace holds, by its packets' headers. */
#ifndef VS_REPLAY_CTF_EXTENT_H
#define VS_REPLAY_CTF_EXTENT_H

#include <stddef.h>

/* babeltrace keeps one file of each stream open. */
struct vs_extent {
	size_t streams, packets;
};

struct vs_extent vs_extent_of(const char *folder);

#endif
