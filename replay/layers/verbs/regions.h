/* Registered memory: whose each key is, what it covers and allows, and until when. */
#ifndef VS_REPLAY_LAYERS_VERBS_REGIONS_H
#define VS_REPLAY_LAYERS_VERBS_REGIONS_H

#include "replay/layers/verbs/devices.h"

/* Bytes, as a work request names them. */
struct vs_span {
	uint64_t addr, length;
	uint32_t key;
};

struct vs_pd {
	uint32_t id;
	const struct vs_pd *root; /* itself, unless it is a parent domain */
	const struct vs_device *device;
	struct vs_mark made;
};

/* Addresses that stopped being the pages which a region pins. */
struct vs_hole {
	struct vs_mark at;
	uint64_t addr, length;
	enum vs_unmapper by;
};

enum vs_side { VS_LOCAL, VS_REMOTE };

/* A memory region, or one binding of a memory window. */
struct vs_region {
	const struct vs_pd *pd; /* or NULL */
	uint64_t addr, iova, length;
	uint32_t keys[2], access;
	bool is_window, pins;
	bool is_opaque; /* its range and rights are not in the trace */
	bool was_stale; /* it has been used across a hole */
	struct vs_mark made, gone;
	const char *made_by, *gone_by;
	VS_ARRAY(struct vs_hole) holes;
	struct vs_region *older[2]; /* with the same key */
	struct vs_region *next_gone;
	struct vs_region *prev, *next; /* in its block, while it pins pages */
};

/* A request that used a key whose pages were no longer the ones at its addresses. */
struct vs_stale_use {
	struct vs_region region; /* a copy, without its lists */
	struct vs_hole hole;	 /* `at` has no process if a forked child used its parent's key */
	struct vs_mark used;
	const char *call;
	struct vs_span span;
};

struct vs_memory {
	struct vs_map pds, windows, live, by_key;
	/* Those that pin pages, by the power of two that they fit into and the block of that size.
	 */
	struct vs_map by_block;
	uint64_t block_sizes;
	struct vs_region *oldest_gone, *latest_gone;
	size_t gone;
	bool forgot; /* some regions that are gone are no longer known */
	uint64_t pinned;
	VS_ARRAY(struct vs_stale_use) stale_uses;

	struct vs_mark fork; /* the latest while memory was pinned */
	enum vs_fork_safety fork_safety;
	struct vs_mark fork_init, child_crash, used_after_fork;
};

/* From the least to the most wrong. */
enum vs_breach {
	VS_ALLOWED,
	VS_GONE_SINCE, /* deregistered after the request was posted */
	VS_NO_RIGHT,
	VS_OTHER_PD,
	VS_GONE,
	VS_OUT_OF_RANGE,
	VS_UNKNOWN_KEY,
};

struct vs_access {
	const struct vs_process *owner;
	const struct vs_pd *pd; /* of the owner's queue, or NULL */
	enum vs_side side;
	struct vs_span span;
	uint32_t rights; /* that it needs */
	int64_t time;
};

/* `*region` is the one that the key was most likely meant for, or NULL. */
enum vs_breach vs_check_access(const struct vs_access *access, struct vs_region **region);
/* The owner's latest region with this key, or NULL. */
struct vs_region *vs_region_keyed(const struct vs_process *owner, enum vs_side side, uint32_t key);
bool vs_covers(const struct vs_region *region, const struct vs_span *span);

/* For the rest of the layer. */
/* Checks an access, and notes it if it is stale. */
enum vs_breach vs_use_key(const struct vs_access *access, const struct vs_mark *at,
			  const char *call);
void vs_alloc_pd(const struct vs_ev_pd_alloc *alloc, const struct vs_mark *at);
void vs_register(const struct vs_ev_mr_reg *event, const struct vs_mark *at);
void vs_deregister(uint32_t object, const struct vs_mark *at, const char *call);
void vs_alloc_window(const struct vs_ev_mw_alloc *alloc, const struct vs_mark *at);
void vs_bind_window(const struct vs_ev_mw_bind *bind, const struct vs_mark *at);
void vs_invalidate(const struct vs_process *owner, uint32_t key, const struct vs_mark *at);
void vs_unmap(const struct vs_ev_unmap *unmap, const struct vs_mark *at);
void vs_memory_clear(struct vs_memory *memory);

#endif
