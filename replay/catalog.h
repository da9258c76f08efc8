/* What the folders of a trace hold: whose they are, their recorders, and their processes. */
#ifndef VS_REPLAY_CATALOG_H
#define VS_REPLAY_CATALOG_H

#include "format/heartbeat.h"
#include "replay/text.h"

/* As the recorder's vs_recover_part(). */
typedef bool vs_recover_fn(const char *trace, const struct vs_heartbeat *heartbeat,
			   const char *stand_in);

/* One recorder's share. */
struct vs_part_info {
	const char *trace, *folder;
	struct vs_heartbeat heartbeat; /* of a live one, as it was when the trace was opened */
	bool has_heartbeat, is_locked, live;
};

struct vs_ctf_info {
	const char *folder;
	size_t part;
};

struct vs_catalog {
	/* The caller's to set. */
	struct vs_pool *pool;
	vs_recover_fn *recover;

	VS_ARRAY(const char *) roots;
	struct vs_identity identity;
	struct vs_map runs; /* the identities under which this job was recorded, by digest */
	bool has_ring, has_heartbeats, live;
	VS_ARRAY(struct vs_part_info) parts;
	VS_ARRAY(struct vs_ctf_info) folders;
	VS_ARRAY(const char *) damage;
	int64_t opened_ns; /* this host's monotonic clock */
	char *temporary;
};

/* Returns NULL, or why `paths` cannot be read as one trace. All strings are the pool's. */
const char *vs_catalog_read(struct vs_catalog *catalog, char *const *paths, size_t count);
void vs_catalog_clear(struct vs_catalog *catalog);

bool vs_is_of_the_run(const struct vs_catalog *catalog, const char *run);
/* A new name in a folder that goes with the catalog; or NULL, with errno. */
const char *vs_temporary_name(struct vs_catalog *catalog);

#endif
