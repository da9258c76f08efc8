#include "base/log.h"
#include "replay/layers/verbs/verbs.h"
#include "replay/model/processes.h"
#include "tracepoints/schema.h"

#include <sys/param.h>
#include <utlist.h>

/* For each process. A key that went longer ago reads as one that never was. */
#define MAX_GONE 8192
#define MAX_HOLES 64
#define MAX_STALE_USES 16

bool vs_covers(const struct vs_region *region, const struct vs_span *span)
{
	return region->is_opaque || (span->addr >= region->iova && span->length <= region->length &&
				     span->addr - region->iova <= region->length - span->length);
}

static bool overlap(uint64_t a, uint64_t a_length, uint64_t b, uint64_t b_length)
{
	return a < b ? b - a < a_length : a - b < b_length;
}

struct vs_region *vs_region_keyed(const struct vs_process *owner, enum vs_side side, uint32_t key)
{
	return vs_map_get(&vs_verbs(owner)->memory.by_key, VS_KEY(key, side));
}

static enum vs_breach breach_of(const struct vs_access *access, const struct vs_region *region)
{
	bool is_gone = region->gone.process && region->gone.time <= access->time;

	VS_TOUCH_MEMBERS(region, pd, holes);
	if (region->made.time > access->time && !region->is_window)
		return VS_UNKNOWN_KEY;
	if (!vs_covers(region, &access->span))
		return is_gone ? VS_UNKNOWN_KEY : VS_OUT_OF_RANGE;
	if (is_gone)
		return VS_GONE;
	if (access->pd && region->pd && access->pd->root != region->pd->root)
		return VS_OTHER_PD;
	if (!region->is_opaque && access->rights & ~region->access)
		return VS_NO_RIGHT;
	return region->gone.process ? VS_GONE_SINCE : VS_ALLOWED;
}

enum vs_breach vs_check_access(const struct vs_access *access, struct vs_region **region)
{
	enum vs_breach least = VS_UNKNOWN_KEY;

	*region = NULL;
	if (!access->span.length)
		return VS_ALLOWED;
	for (struct vs_region *each =
		     vs_region_keyed(access->owner, access->side, access->span.key);
	     each && least; each = each->older[access->side]) {
		enum vs_breach breach = breach_of(access, each);

		if (breach < least) {
			least = breach;
			*region = each;
		}
	}
	return least;
}

static void note_stale(const struct vs_access *access, struct vs_region *region,
		       const struct vs_hole *hole, const struct vs_mark *at, const char *call)
{
	struct vs_memory *memory = &vs_verbs(region->made.process)->memory;

	if (!region->was_stale && memory->stale_uses.len < MAX_STALE_USES)
		VS_PUSH(memory->stale_uses,
			(struct vs_stale_use){ *region, *hole, *at, call, access->span });
	region->was_stale = true;
}

/* The device goes on using the parent's pages, whatever the child writes to its own. */
static void use_inherited_key(struct vs_access access, const struct vs_mark *at, const char *call)
{
	struct vs_region *region;

	access.owner = vs_process_by_pid(access.owner, access.owner->parent);
	access.pd = NULL;
	if (access.owner && vs_check_access(&access, &region) == VS_ALLOWED && region &&
	    region->pins)
		note_stale(&access, region, &(struct vs_hole){ 0 }, at, call);
}

enum vs_breach vs_use_key(const struct vs_access *access, const struct vs_mark *at,
			  const char *call)
{
	struct vs_memory *memory = &vs_verbs(access->owner)->memory;
	struct vs_region *region;
	enum vs_breach breach = vs_check_access(access, &region);

	if (breach == VS_UNKNOWN_KEY && access->side == VS_LOCAL && access->owner->forked)
		use_inherited_key(*access, at, call);
	if (breach != VS_ALLOWED || !region)
		return breach;
	if (region->pins && memory->fork.process && region->made.time < memory->fork.time &&
	    !memory->used_after_fork.process)
		memory->used_after_fork = *at;
	VS_EACH(hole, region->holes)
		if (hole->at.time < access->time &&
		    overlap(access->span.addr - region->iova + region->addr, access->span.length,
			    hole->addr, hole->length))
			note_stale(access, region, hole, at, call);
	return breach;
}

void vs_alloc_pd(const struct vs_ev_pd_alloc *alloc, const struct vs_mark *at)
{
	struct vs_verbs_process *verbs = vs_verbs(at->process);
	const struct vs_pd *parent = vs_map_get(&verbs->memory.pds, VS_KEY(alloc->parent));
	struct vs_pd *pd;

	if (!alloc->pd)
		return;
	pd = vs_map_ensure(&verbs->memory.pds, VS_KEY(alloc->pd), sizeof(*pd));
	*pd = (struct vs_pd){ alloc->pd, parent ? parent->root : pd,
			      vs_map_get(&verbs->devices, VS_KEY(alloc->context)), *at };
}

static void free_region(void *region)
{
	free(((struct vs_region *)region)->holes.at);
	free(region);
}

static void forget_oldest(struct vs_memory *memory)
{
	struct vs_region *region = memory->oldest_gone;

	for (enum vs_side side = region->is_window; side <= VS_REMOTE; side++) {
		struct vs_key key = VS_KEY(region->keys[side], side);
		struct vs_region *newer = vs_map_get(&memory->by_key, key);

		if (newer == region && region->older[side]) {
			vs_map_put(&memory->by_key, key, region->older[side]);
		} else if (newer == region) {
			vs_map_take(&memory->by_key, key);
		} else {
			while (newer->older[side] != region)
				newer = newer->older[side];
			newer->older[side] = region->older[side];
		}
	}
	memory->oldest_gone = region->next_gone;
	memory->gone--;
	memory->forgot = true;
	free_region(region);
}

static unsigned shift_of(const struct vs_region *region)
{
	return MIN(64 - (unsigned)__builtin_clzll(region->length | 1), 63);
}

static void set_in_block(struct vs_memory *memory, struct vs_region *region, bool is_in)
{
	struct vs_key key = VS_KEY(shift_of(region), region->addr >> shift_of(region));
	struct vs_region *list = vs_map_take(&memory->by_block, key);

	if (is_in)
		DL_APPEND(list, region);
	else if (list)
		DL_DELETE(list, region); /* NOLINT(clang-analyzer-core.NullDereference): utlist */
	if (list)
		vs_map_put(&memory->by_block, key, list);
	memory->block_sizes |= UINT64_C(1) << shift_of(region);
}

static void retire(struct vs_memory *memory, uint32_t object, const struct vs_mark *at,
		   const char *call)
{
	struct vs_region *region = vs_map_take(&memory->live, VS_KEY(object));

	if (!region)
		return;
	if (!region->gone.process) {
		region->gone = *at;
		region->gone_by = call;
	}
	VS_ASSERT(!region->next_gone && region != memory->latest_gone);
	memory->pinned -= region->pins ? region->length : 0;
	if (region->pins)
		set_in_block(memory, region, false);
	*(memory->gone++ ? &memory->latest_gone->next_gone : &memory->oldest_gone) = region;
	memory->latest_gone = region;
	if (memory->gone > MAX_GONE)
		forget_oldest(memory);
}

/* It takes the place of whatever the object was before. */
static void add(uint32_t object, const struct vs_region *from)
{
	struct vs_memory *memory = &vs_verbs(from->made.process)->memory;
	struct vs_region *region = vs_copy(from, 1, sizeof(*from));

	retire(memory, object, &from->made, from->made_by);
	vs_map_put(&memory->live, VS_KEY(object), region);
	for (enum vs_side side = region->is_window; side <= VS_REMOTE; side++)
		region->older[side] =
			vs_map_put(&memory->by_key, VS_KEY(region->keys[side], side), region);
	memory->pinned += region->pins ? region->length : 0;
	if (region->pins)
		set_in_block(memory, region, true);
}

void vs_register(const struct vs_ev_mr_reg *event, const struct vs_mark *at)
{
	bool is_plain = event->verb == VS_VERB_REG_MR || event->verb == VS_VERB_REREG_MR;
	bool is_mkey = event->verb == VS_VERB_CREATE_MKEY || event->verb == VS_VERB_DEVX_CREATE;

	if (event->error || !event->mr)
		return;
	add(event->mr,
	    &(struct vs_region){
		    .pd = vs_map_get(&vs_verbs(at->process)->memory.pds, VS_KEY(event->pd)),
		    .addr = event->addr,
		    .iova = event->access & IBV_ACCESS_ZERO_BASED ? 0 : event->iova,
		    .length = event->length,
		    .keys = { event->lkey, event->rkey },
		    .access = event->access,
		    .pins = is_plain && !(event->access & IBV_ACCESS_ON_DEMAND),
		    .is_opaque = event->verb == VS_VERB_IMPORT_MR ||
				 event->verb == VS_VERB_ALLOC_NULL_MR ||
				 (is_mkey && !event->length),
		    .made = *at,
		    .made_by = vs_verb_name(event->verb),
	    });
}

void vs_deregister(uint32_t object, const struct vs_mark *at, const char *call)
{
	vs_map_take(&vs_verbs(at->process)->memory.windows, VS_KEY(object));
	retire(&vs_verbs(at->process)->memory, object, at, call);
}

void vs_alloc_window(const struct vs_ev_mw_alloc *alloc, const struct vs_mark *at)
{
	struct vs_memory *memory = &vs_verbs(at->process)->memory;
	struct vs_pd *pd = vs_map_get(&memory->pds, VS_KEY(alloc->pd));

	if (pd)
		vs_map_put(&memory->windows, VS_KEY(alloc->mw), pd);
}

void vs_bind_window(const struct vs_ev_mw_bind *bind, const struct vs_mark *at)
{
	add(bind->mw,
	    &(struct vs_region){
		    .pd = vs_map_get(&vs_verbs(at->process)->memory.windows, VS_KEY(bind->mw)),
		    .addr = bind->addr,
		    .iova = bind->access & IBV_ACCESS_ZERO_BASED ? 0 : bind->addr,
		    .length = bind->length,
		    .keys[VS_REMOTE] = bind->rkey,
		    .access = bind->access,
		    .is_window = true,
		    .made = *at,
		    .made_by = "ibv_bind_mw",
	    });
}

void vs_invalidate(const struct vs_process *owner, uint32_t key, const struct vs_mark *at)
{
	struct vs_region *region = vs_region_keyed(owner, VS_REMOTE, key);

	if (region && region->is_window && !region->gone.process) {
		region->gone = *at;
		region->gone_by = "invalidation";
	}
}

static void add_holes(struct vs_region *block, const struct vs_ev_unmap *unmap,
		      const struct vs_mark *at)
{
	for (struct vs_region *region = block; region; region = region->next)
		if (region->holes.len < MAX_HOLES &&
		    overlap(region->addr, region->length, unmap->addr, unmap->length))
			VS_PUSH(region->holes,
				(struct vs_hole){ *at, unmap->addr, unmap->length, unmap->by });
}

/* A region ends in the block in which it begins, or in the next. */
void vs_unmap(const struct vs_ev_unmap *unmap, const struct vs_mark *at)
{
	const struct vs_memory *memory = &vs_verbs(at->process)->memory;
	uint64_t end = unmap->addr + MIN(unmap->length, ~unmap->addr);

	for (uint64_t sizes = memory->block_sizes; sizes; sizes &= sizes - 1) {
		unsigned shift = (unsigned)__builtin_ctzll(sizes);
		uint64_t first = MAX(unmap->addr >> shift, 1) - 1, last = end >> shift;

		if (last - first < vs_map_count(&memory->by_block)) {
			for (uint64_t block = first; block <= last; block++)
				add_holes(vs_map_get(&memory->by_block, VS_KEY(shift, block)),
					  unmap, at);
			continue;
		}
		VS_EACH_VALUE(struct vs_region, block, memory->by_block)
			if (shift_of(block) == shift)
				add_holes(block, unmap, at);
	}
}

void vs_memory_clear(struct vs_memory *memory)
{
	for (struct vs_region *region; (region = memory->oldest_gone);) {
		memory->oldest_gone = region->next_gone;
		free_region(region);
	}
	vs_map_clear(&memory->live, free_region);
	vs_map_clear(&memory->by_key, NULL);
	vs_map_clear(&memory->by_block, NULL);
	vs_map_clear(&memory->windows, NULL);
	vs_map_clear(&memory->pds, free);
	free(memory->stale_uses.at);
}
