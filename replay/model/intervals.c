#include "replay/model/intervals.h"

#include <stdbool.h>
#include <sys/param.h>

/* No trace can choose it, so the tree is shallow whatever the addresses. */
static uint64_t priority(const struct vs_interval *node)
{
	uint64_t mixed = node->serial * 0x9e3779b97f4a7c15ULL;

	return (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93ULL;
}

static bool comes_after(const struct vs_interval *a, const struct vs_interval *b)
{
	return a->from != b->from ? a->from > b->from : a->serial > b->serial;
}

static struct vs_interval *measured(struct vs_interval *node)
{
	node->reach = node->to;
	for (int side = 0; side < 2; side++)
		if (node->child[side])
			node->reach = MAX(node->reach, node->child[side]->reach);
	return node;
}

static struct vs_interval *with(struct vs_interval *node, struct vs_interval *added)
{
	struct vs_interval *below;
	bool side;

	if (!node)
		return added;
	side = comes_after(added, node);
	below = node->child[side] = with(node->child[side], added);
	node->reach = MAX(node->reach, added->to);
	if (below != added || priority(below) <= priority(node))
		return node;
	node->child[side] = below->child[!side];
	below->child[!side] = measured(node);
	return measured(below);
}

static struct vs_interval *joined(struct vs_interval *low, struct vs_interval *high)
{
	if (!low || !high)
		return low ?: high;
	if (priority(low) > priority(high)) {
		low->child[1] = joined(low->child[1], high);
		return measured(low);
	}
	high->child[0] = joined(low, high->child[0]);
	return measured(high);
}

static struct vs_interval *without(struct vs_interval *node, const struct vs_interval *removed)
{
	bool side;

	if (node == removed)
		return joined(node->child[0], node->child[1]);
	side = comes_after(removed, node);
	node->child[side] = without(node->child[side], removed);
	return measured(node);
}

void vs_intervals_add(struct vs_intervals *set, struct vs_interval *interval)
{
	*interval = (struct vs_interval){ interval->from, interval->to, .reach = interval->to,
					  .serial = ++set->added };
	set->root = with(set->root, interval);
	set->count++;
}

void vs_intervals_remove(struct vs_intervals *set, const struct vs_interval *interval)
{
	set->root = without(set->root, interval);
	set->count--;
}

static size_t find(struct vs_interval *node, uint64_t from, uint64_t to, struct vs_interval **found,
		   size_t room)
{
	size_t count = 0;

	for (; node && node->reach > from && count < room; node = node->child[0]) {
		if (node->from >= to)
			continue;
		count += find(node->child[1], from, to, found + count, room - count);
		if (node->to > from && count < room)
			found[count++] = node;
	}
	return count;
}

size_t vs_intervals_find(const struct vs_intervals *set, uint64_t from, uint64_t to,
			 struct vs_interval **found, size_t room)
{
	return find(set->root, from, to, found, room);
}

static void release_all(struct vs_interval *node, void (*release)(void *interval))
{
	if (!node)
		return;
	release_all(node->child[0], release);
	release_all(node->child[1], release);
	release(node);
}

void vs_intervals_clear(struct vs_intervals *set, void (*release)(void *interval))
{
	release_all(set->root, release);
	*set = (struct vs_intervals){ 0 };
}
