#include "transport/rdma/cache.h"

#include <unistd.h>

#define MAX_REGIONS 256
#define LONGEST_PIECE (64 * VS_MIB)
#define SHORTEST_PIECE (64 * VS_KIB)
/* So that several messages at once fit into the cache. */
#define PIECES_PER_CACHE 4

static struct vs_region *regions; /* the least recently used first */
static uint64_t pinned, piece, page;
static unsigned count;

void vs_start_cache(void)
{
	page = (uint64_t)getpagesize();
	piece = MIN(vs_net.settings.cache / PIECES_PER_CACHE, vs_net.device.max_mr_size / 2);
	piece = MIN(MAX(MIN(piece, LONGEST_PIECE), SHORTEST_PIECE), vs_net.port.max_msg_sz);
}

uint64_t vs_piece(uint64_t bytes)
{
	return MIN(bytes, piece);
}

static uint64_t size_of(struct vs_range range)
{
	return range.end - range.start;
}

static bool overlap(struct vs_range one, struct vs_range other)
{
	return one.start < other.end && other.start < one.end;
}

static bool contains(struct vs_range outer, struct vs_range inner)
{
	return outer.start <= inner.start && inner.end <= outer.end;
}

static void trace(enum vs_cache_step step, struct vs_range range, const struct vs_region *region)
{
	VS_TRACE(cache, .step = step, .addr = range.start, .length = size_of(range),
		 .rkey = region ? region->mr->rkey : 0, .users = region ? region->users : 0,
		 .pinned = pinned);
}

/* Leaves alone the pages that a region from `others` on still needs watched. */
static void unwatch_rest(struct vs_range range, const struct vs_region *others)
{
	for (; others && range.start < range.end; others = others->next) {
		if (!others->is_watched || !overlap(range, others->range))
			continue;
		unwatch_rest((struct vs_range){ range.start, others->range.start }, others->next);
		range.start = others->range.end;
	}
	if (range.start < range.end)
		vs_unwatch(range);
}

static void deregister(struct vs_region *region)
{
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference,clang-analyzer-unix.Malloc): utlist */
	DL_DELETE(regions, region);
	pinned -= size_of(region->range);
	count--;
	ibv_dereg_mr(region->mr);
	free(region);
}

/* A region in use stays registered until its last user has finished. */
static void drop(struct vs_region *region, enum vs_cache_step why)
{
	trace(why, region->range, region);
	region->is_watched = false;
	unwatch_rest(region->range, regions);
	if (!region->users)
		deregister(region);
}

void vs_drop_unmapped(void)
{
	struct vs_range gone[VS_MAX_UNMAPPED];
	struct vs_region *region, *next;

	for (size_t left = vs_take_unmapped(gone); left--;)
		DL_FOREACH_SAFE(regions, region, next)
			if (region->is_watched && overlap(region->range, gone[left]))
				drop(region, VS_CACHE_UNMAPPED);
}

static void evict_within(struct vs_range range)
{
	struct vs_region *region, *next;

	DL_FOREACH_SAFE(regions, region, next)
		if (!region->users && contains(range, region->range))
			drop(region, VS_CACHE_EVICTED);
}

void vs_drop_idle_regions(void)
{
	evict_within((struct vs_range){ 0, UINTPTR_MAX });
}

static bool has_room(uint64_t bytes)
{
	return pinned + bytes <= vs_net.settings.cache && count < MAX_REGIONS;
}

static bool make_room(uint64_t bytes)
{
	struct vs_region *region, *next;

	DL_FOREACH_SAFE(regions, region, next)
		if (!region->users && !has_room(bytes))
			drop(region, VS_CACHE_EVICTED);
	return has_room(bytes);
}

static struct vs_region *look_up(struct vs_range range, bool to_write)
{
	struct vs_region *region;

	if (!regions || !vs_is_settled(range))
		return NULL;
	vs_drop_unmapped();
	DL_FOREACH(regions, region)
		if (region->is_watched && contains(region->range, range) &&
		    region->is_writable >= to_write)
			break;
	return region;
}

/* The limit on locked memory shows only as a refusal. */
struct ibv_mr *vs_register(void *start, size_t bytes, unsigned rights)
{
	struct ibv_mr *mr = ibv_reg_mr(vs_net.pd, start, bytes, rights);

	if (mr || errno != ENOMEM)
		return mr;
	vs_drop_idle_regions();
	return ibv_reg_mr(vs_net.pd, start, bytes, rights);
}

static struct ibv_mr *register_within_limit(struct vs_range range, bool to_write)
{
	struct ibv_mr *mr =
		vs_register((void *)range.start, size_of(range),
			    to_write ? IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE : 0);

	if (!mr && errno == ENOMEM && piece > SHORTEST_PIECE)
		piece = MAX(MIN(piece, size_of(range)) / 2, SHORTEST_PIECE);
	return mr;
}

static struct vs_region *add(struct vs_range range, bool to_write)
{
	struct vs_region *region;
	struct ibv_mr *mr;

	vs_drop_unmapped();
	if (to_write)
		evict_within(range);
	mr = make_room(size_of(range)) ? register_within_limit(range, to_write) : NULL;
	if (!mr)
		return NULL;
	region = VS_NEW(struct vs_region);
	*region = (struct vs_region){
		.mr = mr, .range = range, .is_writable = to_write, .is_watched = vs_watch(range)
	};
	pinned += size_of(range);
	count++;
	return region;
}

struct vs_region *vs_pin(const void *start, size_t bytes, bool to_write)
{
	struct vs_range range = { (uintptr_t)start & -page,
				  roundup((uintptr_t)start + bytes, page) };
	struct vs_region *hit = look_up(range, to_write), *region = hit ?: add(range, to_write);

	if (hit)
		DL_DELETE(regions, hit); /* NOLINT(clang-analyzer-unix.Malloc): utlist */
	if (region) {
		DL_APPEND(regions, region); /* NOLINT(clang-analyzer-unix.Malloc): utlist */
		region->users++;
	}
	trace(hit ? VS_CACHE_HIT : region ? VS_CACHE_MISS : VS_CACHE_FULL, range, region);
	return region;
}

void vs_unpin(struct vs_region *region)
{
	if (!--region->users && !region->is_watched)
		deregister(region);
}
