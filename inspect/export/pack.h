/* A trace as one file. replay/ctf/packed.h opens it. */
#ifndef VS_INSPECT_EXPORT_PACK_H
#define VS_INSPECT_EXPORT_PACK_H

#include "replay/ctf/catalog.h"

/* Of parts that are not live. Returns NULL, or what failed, in the catalog's pool. */
const char *vs_write_pack(const struct vs_catalog *catalog, const char *file);

#endif
