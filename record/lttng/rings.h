/* The journal as a drainer sees it: its processes and their rings, merged into one order of time.
 */
#ifndef VS_RECORD_LTTNG_RINGS_H
#define VS_RECORD_LTTNG_RINGS_H

#include "journal/reader.h"

#include <dirent.h>
#include <uthash.h>

/* One program of one process. */
struct vs_image {
	struct vs_ring_name name; /* with no writer and no kind */
	uint64_t ended_ns;	  /* 0 as far as is known */
	bool has_failed, is_trimmed;
	struct vs_retained *retained;
	UT_hash_handle hh;
};

struct vs_source {
	struct vs_ring_name name;
	struct vs_image *image;
	struct vs_ring_reader reader;
	uint64_t bytes; /* that it takes in the scratch folder */
	bool has_entry; /* `reader.entry` is yet to be taken */
	bool is_closed; /* the caller wants no more of it */

	/* The caller's. Of its writer's rings, `numbers` keeps the next three for all. */
	struct vs_source *numbers;
	uint32_t seq;
	uint64_t latest_ns, taken_ns;
	uint64_t overtaken_ns;
	bool was_late;

	UT_hash_handle hh;
};

struct vs_rings {
	DIR *folder;
	const char *path;
	struct vs_image *images; /* oldest first */
	struct vs_source *sources;
	uint64_t bytes; /* of all rings */
	/* Is shown each new ring before it is read. */
	void (*found)(void *data, struct vs_source *source);
	void *data;

	struct vs_source **heap;
	size_t heap_size, heap_room;
	uint64_t until, merges;
};

/* Finds new and grown rings, and begins a merge of the records with stamps up to `until`. */
void vs_begin_merge(struct vs_rings *rings, uint64_t until);

/* The ring whose `reader.entry` is the earliest record, or NULL. It stays until vs_take_entry(). */
static inline struct vs_source *vs_earliest(const struct vs_rings *rings)
{
	return rings->heap_size ? *rings->heap : NULL;
}

void vs_take_entry(struct vs_rings *rings);

/* The bytes of it that are yet to be taken, if its header is to be believed. */
uint64_t vs_backlog(const struct vs_source *source);

/* For one that has ended: frees all of its threads' rings but their latest `bytes`. */
void vs_trim_image(struct vs_rings *rings, struct vs_image *image, uint64_t bytes);

/* Removes its rings, and frees it. Not during a merge. */
void vs_release_image(struct vs_rings *rings, struct vs_image *image);

#endif
