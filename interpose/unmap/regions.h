/*
 * The address ranges that are registered. They may overlap and repeat. Asking allocates nothing and
 * waits for nobody who allocates, so it may be done under an allocator's lock.
 */
#ifndef VS_INTERPOSE_UNMAP_REGIONS_H
#define VS_INTERPOSE_UNMAP_REGIONS_H

#include <stdbool.h>
#include <stdint.h>

/* These two under vs_objects_lock. False if there is no memory. */
bool vs_regions_add(uint64_t addr, uint64_t length);
void vs_regions_remove(uint64_t addr, uint64_t length);

bool vs_regions_overlap(uint64_t addr, uint64_t length);

/* In the child of a fork, before any other use. */
void vs_regions_after_fork(void);

#endif
