/*
 * The little of the C library that is needed before any constructor has run. A plain call could
 * reach a sanitizer's or a tool's wrapper, which is not yet ready, and perhaps not yet relocated.
 */
#ifndef VS_INTERPOSE_EXPORTS_EARLY_H
#define VS_INTERPOSE_EXPORTS_EARLY_H

#include <link.h>
#include <stdbool.h>
#include <stddef.h>

/* Must have succeeded before the others are used. */
bool vs_early_start(void);

/* dl_iterate_phdr. Its lock is recursive, and keeps the list of modules as it is. */
int vs_early_walk(int (*visit)(struct dl_phdr_info *module, size_t size, void *data), void *data);

/* Makes bytes within one segment of a relocated module writable, or else as they were. */
bool vs_early_unlock(const struct dl_phdr_info *module, const void *start, size_t size,
		     bool writable);

#endif
