/*
 * One host's part of a trace in format 2: a few CTF traces that overlap, each with events of all
 * the host's processes. This makes one stream of them, and tells the processes apart.
 */
#ifndef VS_REPLAY_CTF_PART_H
#define VS_REPLAY_CTF_PART_H

#include "replay/ctf/feed.h"
#include "replay/ctf/numbering.h"

/* A process, from its start up to an exec or its end. */
struct vs_image {
	struct vs_event *first;
	size_t number;
	bool is_foreign; /* of another run, and so without a number */
	bool has_begun;
	struct vs_numbering numbering;
};

struct vs_part_head {
	size_t slot;
	struct vs_event *event; /* NULL at the end */
};

/* Starts out zeroed, but for the first two. */
struct vs_part_reader {
	struct vs_catalog *catalog;
	const struct vs_part_info *info;

	VS_ARRAY(struct vs_image *) images; /* those of this run */
	struct vs_map by_start, by_pid;
	struct vs_image *recent[256]; /* by pid */
	size_t first_tail;	      /* this slot and all later ones are tails, unless it is 0 */
	struct vs_feed *feed;
	VS_ARRAY(struct vs_part_head) heads;
	struct vs_part_head *taken;
	bool has_orphans;
};

/* The first pass: learns of the processes that start in a slot. False if one is of another run. */
bool vs_part_find_starts(struct vs_part_reader *part, struct vs_feed *feed, size_t slot);

/* Begins a pass over `count` slots. */
void vs_part_start(struct vs_part_reader *part, struct vs_feed *feed, size_t slot, size_t count);
/* As vs_source_next(). The event's `source` is its process's place in `images`. */
struct vs_event *vs_part_next(struct vs_part_reader *part);

void vs_part_clear(struct vs_part_reader *part);

#endif
