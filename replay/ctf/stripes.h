/*
 * babeltrace decodes a stream on one thread, and a host's traffic is one stream. So its files are
 * dealt out in turn to a few folders of links, each of which gets a thread.
 */
#ifndef VS_REPLAY_CTF_STRIPES_H
#define VS_REPLAY_CTF_STRIPES_H

#include "replay/ctf/catalog.h"

#define VS_STRIPES 2

/* False if the CTF trace is too small to gain by it, or the folders cannot be made. */
bool vs_make_stripes(struct vs_catalog *catalog, const char *folder,
		     const char *stripes[VS_STRIPES]);

#endif
