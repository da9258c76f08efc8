/*
 * babeltrace decodes a stream on one thread, and a host's traffic is one stream. So its files are
 * dealt out in turn to a few threads, and their events put in order again.
 */
#ifndef VS_REPLAY_CTF_STRIPES_H
#define VS_REPLAY_CTF_STRIPES_H

#include "replay/ctf/folder.h"

struct vs_stripes;

/* Whether its traffic is long enough to gain by it, and there are the cores. */
bool vs_suits_stripes(const struct vs_folder *folder);

/* `scratch` is as for vs_open_together(). NULL if that cannot open them. */
struct vs_stripes *vs_stripes_start(const struct vs_folder *folder, const char *scratch);
void vs_stripes_stop(struct vs_stripes *stripes);

/* The next event of the traffic, as it was recorded; or NULL at its end. */
struct vs_event *vs_stripes_next(struct vs_stripes *stripes);
uint64_t vs_stripes_packets_read(const struct vs_stripes *stripes);
/* Once they have ended. */
bool vs_stripes_broke(const struct vs_stripes *stripes);

#endif
