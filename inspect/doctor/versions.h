/* Asks a shared library for its version, and says how much of that version the preload hooks. */
#ifndef VS_INSPECT_DOCTOR_VERSIONS_H
#define VS_INSPECT_DOCTOR_VERSIONS_H

#include "base/text.h"

/* What a recording will have of a layer, if the job uses it. */
enum vs_sight { VS_SEEN, VS_PARTLY_SEEN, VS_UNSEEN, VS_UNSURE, VS_TURNED_OFF, VS_ABSENT };

struct vs_version {
	const char *text; /* NULL if the library did not tell */
	enum vs_sight sight;
	const char *limit; /* why it is not VS_SEEN */
};

/* They load the library, in a child. */
struct vs_version vs_ucx_version(struct vs_pool *pool, const char *path);
struct vs_version vs_libfabric_version(struct vs_pool *pool, const char *path);
struct vs_version vs_nccl_version(struct vs_pool *pool, const char *path);

#endif
