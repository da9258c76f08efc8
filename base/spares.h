/*
 * Blocks for small objects that come and go by the thousand. In a heap that has outgrown the cache,
 * malloc() and free() wait for the neighbours of each block. A thread that keeps spares takes the
 * same blocks again, and fetches each shortly before.
 */
#ifndef VS_BASE_SPARES_H
#define VS_BASE_SPARES_H

#include <stddef.h>

/* Both are for this thread. The second also ends the keeping. */
void vs_keep_spares(void);
void vs_free_spares(void);

/* These stand in for malloc() and free(), and may be mixed with them. */
__attribute__((returns_nonnull)) void *vs_take_block(size_t size);
void vs_release_block(void *block, size_t size);

#endif
