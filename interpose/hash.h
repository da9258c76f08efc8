/* uthash, as the preload needs it. */
#ifndef VS_INTERPOSE_HASH_H
#define VS_INTERPOSE_HASH_H

#include "base/mixing.h"

/* Cheaper than vs_mix(), and good enough to choose a bucket by. */
static inline uint32_t vs_scatter(uint64_t word)
{
	return (uint32_t)(word * 0x9e3779b97f4a7c15ULL >> 40);
}

/* Every key is one uintptr_t. Out of memory, an item is not added and its `hh.tbl` is NULL. */
#define HASH_NONFATAL_OOM 1
#define HASH_FUNCTION(key, length, hash) ((hash) = (unsigned)vs_mix(0, *(const uintptr_t *)(key)))
#include <uthash.h>

#define VS_HASH_FIND(table, wanted, found) HASH_FIND(hh, table, wanted, sizeof(uintptr_t), found)
#define VS_HASH_ADD(table, item) HASH_ADD(hh, table, key, sizeof(uintptr_t), item)

#endif
