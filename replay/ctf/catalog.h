/* What the folders of a trace hold: whose they are, their recorders, and their processes. */
#ifndef VS_REPLAY_CTF_CATALOG_H
#define VS_REPLAY_CTF_CATALOG_H

#include "base/text.h"
#include "format/heartbeat.h"
#include "replay/ctf/event.h"
#include "replay/ctf/metadata.h"

/* As the recorder's vs_recover_part(). */
typedef bool vs_recover_fn(const char *trace, const struct vs_heartbeat *heartbeat,
			   const char *stand_in);

/* One recorder's share. */
struct vs_part_info {
	const char *trace, *folder;
	struct vs_heartbeat heartbeat; /* of a live one, as it was when the trace was opened */
	bool has_heartbeat, is_locked, live;
	bool is_session; /* of a user's own LTTng session, and so without a recorder */
	int format;
	/* Readings of its host's clock, or -1. */
	int64_t dropped_until; /* traffic was given up on purpose up to then */
	int64_t drained_until; /* of a live one that lags: later events have not reached its files
				*/
};

struct vs_root {
	const char *path;
	int format;
};

struct vs_ctf_info {
	const char *folder;
	size_t part;
};

struct vs_catalog {
	/* The caller's to set. */
	struct vs_pool *pool;
	vs_recover_fn *recover;
	uint64_t recent_bytes; /* of traffic to read, or 0 for all */

	VS_ARRAY(struct vs_root) roots;
	struct vs_identity identity;
	struct vs_map runs; /* the identities under which this job was recorded, by digest */
	bool has_ring, has_heartbeats, live;
	uint64_t part_bytes; /* each part's share of `recent_bytes` */
	bool is_cut;	     /* by those */
	VS_ARRAY(struct vs_part_info) parts;
	VS_ARRAY(struct vs_ctf_info) folders;
	VS_ARRAY(const char *) damage;
	size_t sorted_damage; /* so many at its end are vs_add_damage()'s */
	struct vs_plain_forms plain_forms;
	int64_t opened_ns; /* this host's monotonic clock */
	char *temporary;
};

/* Returns NULL, or why `paths` cannot be read as one trace. All strings are the pool's. */
const char *vs_catalog_read(struct vs_catalog *catalog, char *const *paths, size_t count);
void vs_catalog_clear(struct vs_catalog *catalog);

/* Adds the CTF traces of the part with that number to `folders`. */
void vs_find_folders(struct vs_catalog *catalog, size_t number);
/*
 * Call it once a live part has been copied, as its files are deleted meanwhile. Returns NULL, or
 * the name of the file if that is corrupt.
 */
const char *vs_read_dropped(struct vs_pool *pool, struct vs_part_info *part);
/* Copies it. These are kept in order and once each, whichever thread or process comes first. */
void vs_add_damage(struct vs_catalog *catalog, const char *text);

bool vs_is_of_the_run(const struct vs_catalog *catalog, const char *run);
/* The same for a `process_start` or `record_start`. */
bool vs_starts_in_run(const struct vs_catalog *catalog, const struct vs_event *start);
/* A new name in a folder that goes with the catalog; or NULL, with errno. */
const char *vs_temporary_name(struct vs_catalog *catalog);

#endif
