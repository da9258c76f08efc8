/*
 * Copies from rings, which may be unmapped or lie in a GPU's memory. The kernel does the reading,
 * so a bad address is an error and no signal. These are async-signal-safe.
 */
#ifndef VS_INTERPOSE_MLX5_COPYING_H
#define VS_INTERPOSE_MLX5_COPYING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define VS_MOST_PIECES 64

/* `count` pieces of `size` bytes, which begin `stride` apart. False unless all could be read. */
bool vs_gather(void *to, uintptr_t from, size_t size, size_t stride, size_t count);

static inline bool vs_fetch(void *to, uintptr_t from, size_t size)
{
	return vs_gather(to, from, size, 0, 1);
}

#endif
