/* Which folders a user's paths stand for, and whether they are of one job. For catalog.c. */
#ifndef VS_REPLAY_CTF_MANIFESTS_H
#define VS_REPLAY_CTF_MANIFESTS_H

#include "replay/ctf/catalog.h"

/* Adds the trace at `path`, or those just below it, to the roots. Returns NULL, or why not. */
const char *vs_add_roots(struct vs_catalog *catalog, const char *path);
void vs_admit_run(struct vs_catalog *catalog, const char *run);

#endif
