#include "interpose/chains.h"

#include "interpose/modules.h"
#include "interpose/python.h"
#include "interpose/walk.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/auxv.h>

#define NODES 32768
#define MAX_PROBES 32
/* Each costs a reader some 200 bytes, for each rank. */
#define MAX_STACKS 8192
/* Of the program's own, to get past a helper. */
#define PROGRAM_FRAMES 3
/* A frame of varying size moves the next place. Each such place has a node of its own. */
#define MAX_WAYS 16
#define OTHER_WAY UINTPTR_MAX
/* As a node's `site`: stacks that begin like this cannot be told apart. */
#define NO_SITE UINT32_MAX

/* Only ever added to. It has a `next` or a `site`, or is yet to get one. */
static struct node {
	_Atomic uint64_t hash;
	const uintptr_t *_Atomic next;
	_Atomic uint32_t site;
} nodes[NODES];
static atomic_uint stacks;
static struct vs_module program;

bool vs_is_in_program(const void *address)
{
	return (uintptr_t)address >= program.start && (uintptr_t)address < program.end;
}

static inline uint64_t extend(uint64_t hash, uintptr_t address)
{
	return ((hash >> 32 ^ hash ^ address) * 0x9e3779b97f4a7c15ULL) | 1;
}

static inline struct node *node_of(uint64_t hash, bool may_add)
{
	for (unsigned probe = 0; probe < MAX_PROBES; probe++) {
		struct node *node = &nodes[((hash >> 40) + probe) % NODES];
		uint64_t found = node->hash;

		if (!found && !may_add)
			return NULL;
		if (found == hash ||
		    (!found &&
		     (atomic_compare_exchange_strong(&node->hash, &found, hash) || found == hash)))
			return node;
	}
	return NULL;
}

static bool is_far_enough(const struct vs_walk *walk)
{
	unsigned own = 0;

	for (unsigned i = 0; i < walk->count; i++)
		own += own || vs_is_in_program((const void *)walk->frames[i]);
	return own >= PROGRAM_FRAMES || vs_is_interpreter(walk->frames[walk->count - 1]);
}

/* The node that leads on to that place, and in `*hash` its hash; or NULL. */
static struct node *branch_to(uint64_t *hash, const uintptr_t *place)
{
	for (unsigned way = 1;; way++, *hash = extend(*hash, OTHER_WAY)) {
		struct node *node = node_of(*hash, true);
		const uintptr_t *known = NULL;

		if (node && (!place || way == MAX_WAYS))
			node->site = NO_SITE;
		if (!node || node->site)
			return NULL;
		if (atomic_compare_exchange_strong(&node->next, &known, place) || known == place)
			return node;
	}
}

__attribute__((noinline)) static uint32_t add_chain(const void *caller, uint64_t hash)
{
	struct vs_walk walk = { .limit = VS_MAX_FRAMES, .is_far_enough = is_far_enough };
	struct node *last;
	uint32_t site;

	if (stacks >= MAX_STACKS)
		return 0;
	stacks++;
	vs_walk_stack(&walk, caller);
	site = walk.count ? vs_intern_stack(walk.frames, walk.count, false) : 0;
	for (unsigned i = 1; i < walk.count; i++) {
		if (!branch_to(&hash, walk.places[i]))
			return site;
		hash = extend(hash, *walk.places[i]);
	}
	last = node_of(hash, true);
	if (last)
		last->site = site ?: NO_SITE;
	return site;
}

/* Each match shows that the next place is still on this stack. */
/* NOLINTNEXTLINE(misc-no-recursion): once for each frame of a chain */
static uint32_t follow(uint64_t hash)
{
	for (const struct node *node; (node = node_of(hash, false));
	     hash = extend(hash, OTHER_WAY)) {
		const uintptr_t *next = node->next;
		uint32_t site = node->site;

		if (!site && next)
			site = follow(extend(hash, *next));
		if (site)
			return site;
	}
	return 0;
}

uint32_t vs_chain_site(const void *caller, const void *frame)
{
	uint64_t hash = extend(extend(0, (uintptr_t)frame), (uintptr_t)caller);
	uint32_t site = follow(hash) ?: add_chain(caller, hash);

	return site == NO_SITE ? 0 : site;
}

void vs_chains_start(void)
{
	if (stacks)
		memset(nodes, 0, sizeof(nodes));
	stacks = 0;
	vs_find_module(getauxval(AT_PHDR), &program);
}
