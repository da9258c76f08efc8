/*
 * One host's part of a trace in format 2: a few CTF traces that overlap, each with events of all
 * the host's processes. This makes one stream of them, and tells the processes apart.
 */
#ifndef VS_REPLAY_CTF_PART_H
#define VS_REPLAY_CTF_PART_H

#include "replay/ctf/numbering.h"
#include "replay/ctf/scan.h"

/* A process, from its start up to an exec or its end. */
struct vs_image {
	uint32_t pid;
	struct vs_event *first;
	size_t number;
	bool is_foreign; /* of another run, and so without a number */
	bool has_begun;
	struct vs_numbering numbering;
};

struct vs_part_head {
	struct vs_scan *scan;
	struct vs_event *event; /* NULL at the end */
};

/* Starts out zeroed, but for the first three. */
struct vs_part_reader {
	const struct vs_catalog *catalog;
	struct vs_pool *notes;
	const struct vs_part_info *info;

	VS_ARRAY(struct vs_image *) images; /* those of this run */
	struct vs_map by_start, by_pid;
	struct vs_image *recent[256]; /* by pid */
	VS_ARRAY(struct vs_part_head) heads;
	struct vs_part_head *taken;
	bool has_orphans;
};

/* The first pass: learns of the processes that start in a scan. False if one is of another run. */
bool vs_part_find_starts(struct vs_part_reader *part, struct vs_scan *scan);

/* Begins a pass over `count` scans. */
void vs_part_start(struct vs_part_reader *part, struct vs_scan *scans, size_t count);
/* As vs_source_next(). The event's `source` is its process's place in `images`. */
struct vs_event *vs_part_next(struct vs_part_reader *part);

void vs_part_clear(struct vs_part_reader *part);

#endif
