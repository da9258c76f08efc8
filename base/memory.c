#include "base/memory.h"

#include "base/spares.h"

#include <malloc.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* uthash's own goes byte by byte, and took a sixth of a whole analysis. */
static unsigned hash_of(const struct vs_key *key)
{
	unsigned long long hash = 0;

	for (size_t i = 0; i < sizeof(key->part) / sizeof(*key->part); i++) {
		hash = (hash ^ key->part[i]) * 0x9e3779b97f4a7c15ULL;
		hash ^= hash >> 32;
	}
	return (unsigned)hash;
}

#define HASH_FUNCTION(key, length, hash) ((hash) = hash_of(key))
#define uthash_fatal(message) vs_out_of_memory()
#include <uthash.h>

/* Most maps that have a table at all are still small. */
#undef HASH_INITIAL_NUM_BUCKETS
#undef HASH_INITIAL_NUM_BUCKETS_LOG2
#define HASH_INITIAL_NUM_BUCKETS 8U
#define HASH_INITIAL_NUM_BUCKETS_LOG2 3U
/* Its own waits for chains of ten before it grows a table. */
#undef HASH_BKT_CAPACITY_THRESH
#define HASH_BKT_CAPACITY_THRESH 5U

/* glibc's calloc() goes past its cache of freed blocks, which malloc() uses up to this size. */
#define CACHED_SIZE 1024
/* It joins freed blocks with their neighbours, which are seldom in the cache, above this size. */
#define MOST_FAST_BYTES 160
#define HEAP_STEP (256 << 20)

/*
 * A walk through so few touches less memory than a table would. So a map is only a list, linked as
 * uthash links its entries, until it has had more.
 */
#define FEW_ENTRIES 4

struct vs_map_entry {
	struct vs_key key;
	void *value;
	UT_hash_handle hh;
};

void vs_out_of_memory(void)
{
	fputs("verbscope: out of memory\n", stderr);
	exit(2);
}

static void *checked(void *memory)
{
	if (!memory)
		vs_out_of_memory();
	return memory;
}

void *vs_alloc(size_t count, size_t size)
{
	if (count == 1 && size && size <= CACHED_SIZE)
		return memset(checked(malloc(size)), 0, size);
	return checked(calloc(count ? count : 1, size));
}

void vs_use_huge_pages(void)
{
	static char *advised;
	char *end = sbrk(0);

	end -= (uintptr_t)end % (uintptr_t)getpagesize();
	if (!advised) {
		mallopt(M_TOP_PAD, HEAP_STEP);
		mallopt(M_MXFAST, MOST_FAST_BYTES);
	} else if (end > advised) {
		madvise(advised, (size_t)(end - advised), MADV_HUGEPAGE);
	}
	advised = end;
}

void *vs_alloc_huge(size_t size)
{
	char *memory = checked(calloc(1, size));
	size_t before = (uintptr_t)memory % (uintptr_t)getpagesize();

	madvise(memory - before, before + size, MADV_HUGEPAGE);
	return memory;
}

void *vs_copy(const void *from, size_t count, size_t size)
{
	return count ? memcpy(vs_alloc(count, size), from, count * size) : NULL;
}

char *vs_strdup(const char *text)
{
	return checked(strdup(text ? text : ""));
}

void *vs_grow(void *at, size_t *room, size_t needed, size_t size)
{
	if (at && needed <= *room)
		return at;
	*room = needed * 2 + 2;
	return checked(reallocarray(at, *room, size));
}

static bool is_same(const struct vs_key *a, const struct vs_key *b)
{
	return a->part[0] == b->part[0] && a->part[1] == b->part[1] && a->part[2] == b->part[2] &&
	       a->part[3] == b->part[3];
}

static void touch_way(const struct vs_map *map, const struct vs_key *key,
		      const struct vs_map_entry *found)
{
	const struct vs_map_entry *entry = map->entries;

	if (map->count > FEW_ENTRIES) {
		const UT_hash_table *table = entry->hh.tbl;
		const UT_hash_bucket *bucket = &table->buckets[hash_of(key) % table->num_buckets];

		VS_TOUCH(entry->hh.tbl);
		VS_TOUCH(*table);
		VS_TOUCH(*bucket);
		for (const UT_hash_handle *other = bucket->hh_head;
		     other && !(found && other == &found->hh); other = other->hh_next)
			VS_TOUCH_MEMBERS(other, hh_next, hashv);
		vs_touch(found, sizeof(*found));
	} else {
		for (; entry; entry = entry == found ? NULL : entry->hh.next)
			VS_TOUCH_MEMBERS(entry, key, hh.next);
	}
	if (found)
		vs_touch(found->value, 1);
}

static struct vs_map_entry *find(const struct vs_map *map, const struct vs_key *key)
{
	struct vs_map_entry *entry = map->entries;

	VS_TOUCH(*map);
	if (map->count > FEW_ENTRIES) {
		HASH_FIND(hh, map->entries, key, sizeof(*key), entry);
	} else {
		while (entry && !is_same(&entry->key, key))
			entry = entry->hh.next;
	}
	if (vs_open_footprint)
		touch_way(map, key, entry);
	return entry;
}

static bool has_table(const struct vs_map *map)
{
	return map->entries && map->entries->hh.tbl;
}

static void make_table(struct vs_map *map)
{
	struct vs_map_entry *entry = map->entries;

	map->entries = NULL;
	for (struct vs_map_entry *next; entry; entry = next) {
		next = entry->hh.next;
		HASH_ADD(hh, map->entries, key, sizeof(entry->key), entry);
	}
}

static void add(struct vs_map *map, struct vs_map_entry *entry)
{
	struct vs_map_entry *last = map->entries;

	map->count++;
	if (has_table(map)) {
		HASH_ADD(hh, map->entries, key, sizeof(entry->key), entry);
		return;
	}
	while (last && last->hh.next)
		last = last->hh.next;
	entry->hh.prev = last;
	if (last)
		last->hh.next = entry;
	else
		map->entries = entry;
	if (map->count > FEW_ENTRIES)
		make_table(map);
}

static void remove_entry(struct vs_map *map, struct vs_map_entry *entry)
{
	struct vs_map_entry *before = entry->hh.prev, *after = entry->hh.next;

	map->count--;
	if (entry->hh.tbl) {
		HASH_DEL(map->entries, entry);
		return;
	}
	if (before)
		before->hh.next = after;
	else
		map->entries = after;
	if (after)
		after->hh.prev = before;
}

void *vs_map_get_at(const struct vs_map *map, const struct vs_key *key)
{
	struct vs_map_entry *entry = find(map, key);

	return entry ? entry->value : NULL;
}

void *vs_map_put_at(struct vs_map *map, const struct vs_key *key, void *value)
{
	struct vs_map_entry *entry = find(map, key);
	void *old = entry ? entry->value : NULL;

	if (!entry) {
		entry = vs_take_block(sizeof(*entry));
		entry->key = *key;
		entry->hh = (UT_hash_handle){ 0 };
		add(map, entry);
	}
	entry->value = value;
	return old;
}

void *vs_map_take_at(struct vs_map *map, const struct vs_key *key)
{
	struct vs_map_entry *entry = find(map, key);
	void *value;

	if (!entry)
		return NULL;
	value = entry->value;
	remove_entry(map, entry);
	vs_release_block(entry, sizeof(*entry));
	return value;
}

void *vs_map_ensure_at(struct vs_map *map, const struct vs_key *key, size_t size)
{
	void *value = vs_map_get_at(map, key);

	if (!value) {
		value = vs_alloc(1, size);
		vs_map_put_at(map, key, value);
	}
	return value;
}

size_t vs_map_count(const struct vs_map *map)
{
	return map->count;
}

void vs_map_clear(struct vs_map *map, void (*release)(void *value))
{
	struct vs_map_entry *entry = map->entries;

	if (has_table(map))
		HASH_CLEAR(hh, map->entries);
	*map = (struct vs_map){ 0 };
	while (entry) {
		struct vs_map_entry *next = entry->hh.next;

		if (release)
			release(entry->value);
		free(entry);
		entry = next;
	}
}

void *vs_map_next(struct vs_map_entry **cursor)
{
	struct vs_map_entry *entry = *cursor;

	if (!entry)
		return NULL;
	*cursor = entry->hh.next;
	return entry->value;
}

/* 64-bit FNV-1a: uthash's own hashes have 32 bits, too few to stand in for the bytes. */
unsigned long long vs_digest(const void *bytes, size_t length)
{
	unsigned long long digest = 0xcbf29ce484222325ULL;

	for (size_t i = 0; i < length; i++)
		digest = (digest ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3ULL;
	return digest;
}
