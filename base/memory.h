/* Allocation, growing arrays and maps for the offline tools. They exit when memory runs out. */
#ifndef VS_BASE_MEMORY_H
#define VS_BASE_MEMORY_H

#include "base/footprint.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

__attribute__((noreturn)) void vs_out_of_memory(void);

/* Zeroed, and never NULL. */
__attribute__((returns_nonnull)) void *vs_alloc(size_t count, size_t size);
#define VS_NEW(type) ((type *)vs_alloc(1, sizeof(type)))
/* Frees a pointer at the end of its block; or a VS_ARRAY, or a struct that begins with one. */
#define VS_FREED __attribute__((cleanup(vs_free_at)))
static inline void vs_free_at(void *pointer)
{
	free(*(void **)pointer);
}
/* Frees a struct that begins with a VS_ARRAY, and that array. */
static inline void vs_free_with_array(void *holder)
{
	vs_free_at(holder);
	free(holder);
}
/*
 * For a heap of many small objects that outgrows the processor's caches. Call it now and then: it
 * has the heap grow in large steps, and asks for huge pages for those that it has taken since.
 */
void vs_use_huge_pages(void);
/* Zeroed, and in huge pages where the kernel has them. free() it. */
__attribute__((returns_nonnull)) void *vs_alloc_huge(size_t size);
void *vs_copy(const void *from, size_t count, size_t size);
char *vs_strdup(const char *text);

/* A typed array that starts out zeroed. free() its `at`. */
#define VS_ARRAY(type) \
	struct { \
		__typeof__(type) *at; \
		size_t len, room; \
	}
/* Declares one that is freed at the end of its block. */
#define VS_LOCAL_ARRAY(type, name) VS_FREED VS_ARRAY(type) name = { 0 }
__attribute__((returns_nonnull)) void *vs_grow(void *at, size_t *room, size_t needed, size_t size);
#define VS_PUSH(array, ...) \
	((array).at = vs_grow((array).at, &(array).room, (array).len + 1, \
			      sizeof(__typeof__(*(array).at))), \
	 (array).at[(array).len] = (__VA_ARGS__), (void)(array).len++)
/* `item` points at each element in turn. */
#define VS_EACH(item, array) \
	for (__typeof__(*(array).at) *(item) = (array).at; \
	     (item) && (item) < (array).at + (array).len; (item)++)
#define VS_SORT(array, compare) \
	((array).len ? qsort((array).at, (array).len, sizeof(__typeof__(*(array).at)), compare) \
		     : (void)0)
#define VS_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* From keys of up to four numbers to pointers. It starts out zeroed, and keeps insertion order. */
struct vs_map {
	struct vs_map_entry *entries;
	size_t count;
};

struct vs_key {
	unsigned long long part[4];
};
#define VS_KEY(...) ((struct vs_key){ { __VA_ARGS__ } })

/* For the four below. A struct passed by value is copied, which waits for all earlier stores. */
void *vs_map_get_at(const struct vs_map *map, const struct vs_key *key);
void *vs_map_put_at(struct vs_map *map, const struct vs_key *key, void *value);
void *vs_map_take_at(struct vs_map *map, const struct vs_key *key);
__attribute__((returns_nonnull)) void *vs_map_ensure_at(struct vs_map *map,
							const struct vs_key *key, size_t size);

static inline void *vs_map_get(const struct vs_map *map, struct vs_key key)
{
	return vs_map_get_at(map, &key);
}

/* Both return the value that the key had, or NULL. */
static inline void *vs_map_put(struct vs_map *map, struct vs_key key, void *value)
{
	return vs_map_put_at(map, &key, value);
}

static inline void *vs_map_take(struct vs_map *map, struct vs_key key)
{
	return vs_map_take_at(map, &key);
}

/* The key's value, which is `size` zeroed bytes if it had none. */
__attribute__((returns_nonnull)) static inline void *vs_map_ensure(struct vs_map *map,
								   struct vs_key key, size_t size)
{
	return vs_map_ensure_at(map, &key, size);
}

size_t vs_map_count(const struct vs_map *map);
/* `release` may be NULL. */
void vs_map_clear(struct vs_map *map, void (*release)(void *value));

/* Declares a map of borrowed values, which is cleared at the end of its block. */
#define VS_LOCAL_MAP(name) __attribute__((cleanup(vs_map_forget))) struct vs_map name = { 0 }
static inline void vs_map_forget(struct vs_map *map)
{
	vs_map_clear(map, NULL);
}

/* Steps `*cursor` on and returns the value that it was at, which may then be taken out. */
void *vs_map_next(struct vs_map_entry **cursor);
/* The oldest value, or NULL. */
static inline void *vs_map_first(const struct vs_map *map)
{
	struct vs_map_entry *cursor = map->entries;

	return cursor ? vs_map_next(&cursor) : NULL;
}
#define VS_EACH_VALUE(type, value, map) \
	for (struct vs_map_entry *value##_cursor = (map).entries; value##_cursor;) \
		for (__typeof__(type) *(value) = vs_map_next(&value##_cursor); (value); \
		     (value) = vs_map_next(&value##_cursor))

/* A key part that stands for some bytes. */
unsigned long long vs_digest(const void *bytes, size_t length);

#endif
