/* A set of ranges of addresses that may overlap. It starts out zeroed, and borrows its ranges. */
#ifndef VS_REPLAY_MODEL_INTERVALS_H
#define VS_REPLAY_MODEL_INTERVALS_H

#include <stddef.h>
#include <stdint.h>

/* The first member of its owner. It must not change while it is in a set. */
struct vs_interval {
	uint64_t from, to; /* `to` is just past its end */
	/* For the set: a treap, in which `reach` is the highest `to` at or below a node. */
	uint64_t reach, serial;
	struct vs_interval *child[2];
};

struct vs_intervals {
	struct vs_interval *root;
	size_t count;
	uint64_t added;
};

void vs_intervals_add(struct vs_intervals *set, struct vs_interval *interval);
void vs_intervals_remove(struct vs_intervals *set, const struct vs_interval *interval);
/* Fills in those that overlap the range, and returns how many. Those that begin last come first. */
size_t vs_intervals_find(const struct vs_intervals *set, uint64_t from, uint64_t to,
			 struct vs_interval **found, size_t room);
/* Empties it. */
void vs_intervals_clear(struct vs_intervals *set, void (*release)(void *interval));

#endif
