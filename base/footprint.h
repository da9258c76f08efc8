/*
 * The memory that a piece of work touches, so that all of it can be fetched at once before like
 * work is done again. Loads that miss the cache then overlap, where following pointers waits for
 * each in turn. Nothing is read through a footprint, so it may outlive what it names.
 */
#ifndef VS_BASE_FOOTPRINT_H
#define VS_BASE_FOOTPRINT_H

#include <stddef.h>
#include <stdint.h>

#define VS_FOOTPRINT_SPANS 63

/* It starts out zeroed. What does not fit is left out. */
struct vs_footprint {
	uint32_t work; /* the caller's name for it */
	uint32_t count;
	uintptr_t spans[VS_FOOTPRINT_SPANS]; /* a cache line's address, plus how many follow it */
};

/* The one that takes this thread's touches, or NULL. */
extern __thread struct vs_footprint *vs_open_footprint __attribute__((tls_model("initial-exec")));

__attribute__((cold)) void vs_add_to_footprint(const void *from, size_t size);

static inline void vs_touch(const void *from, size_t size)
{
	if (vs_open_footprint && from)
		vs_add_to_footprint(from, size);
}
#define VS_TOUCH(object) vs_touch(&(object), sizeof(__typeof__(object)))
/* The members from `first` to `last`. */
#define VS_TOUCH_MEMBERS(object, first, last) \
	vs_touch(&(object)->first, \
		 (size_t)((const char *)(&(object)->last + 1) - (const char *)&(object)->first))

void vs_prefetch(const void *from, size_t size);
void vs_prefetch_footprint(const struct vs_footprint *footprint);

#endif
