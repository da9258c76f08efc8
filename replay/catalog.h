/* What a trace's folder holds: whether it is ours, and where the processes' CTF traces are. */
#ifndef VS_REPLAY_CATALOG_H
#define VS_REPLAY_CATALOG_H

#include "replay/text.h"

struct vs_catalog {
	VS_ARRAY(const char *) folders;
	VS_ARRAY(const char *) unreadable;
	bool live; /* a recorder is still writing */
};

/* Returns NULL, or why `path` cannot be read as a trace. All strings are the pool's. */
const char *vs_catalog_read(struct vs_catalog *catalog, const char *path, struct vs_pool *pool);
void vs_catalog_clear(struct vs_catalog *catalog);

#endif
