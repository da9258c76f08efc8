/* A trace in one file, as `pack` writes it: a tar archive of its folders, compressed or not. */
#ifndef VS_REPLAY_CTF_PACKED_H
#define VS_REPLAY_CTF_PACKED_H

#include "replay/ctf/catalog.h"

/* Into a temporary folder of the catalog's, which `*folder` then names. Returns NULL, or why not.
 */
const char *vs_unpack(struct vs_catalog *catalog, const char *file, const char **folder);

#endif
