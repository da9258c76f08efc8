/* Traces that the preload alone wrote, under a user's own LTTng session. For catalog.c. */
#ifndef VS_REPLAY_CTF_SESSIONS_H
#define VS_REPLAY_CTF_SESSIONS_H

#include "replay/ctf/catalog.h"

/*
 * Adds the CTF traces below `path`, a folder without a manifest, that have our events; in a part
 * for each host. If there are none, returns why it cannot be read.
 */
const char *vs_add_session(struct vs_catalog *catalog, const char *path);

#endif
