/* Unwinding the calling thread's stack, for sites.c and chains.c. */
#ifndef VS_INTERPOSE_WALK_H
#define VS_INTERPOSE_WALK_H

#include <stdbool.h>
#include <stdint.h>

#define VS_MAX_FRAMES 64
/* Before the frame that is looked for. */
#define VS_MAX_SKIPPED_FRAMES 128

struct vs_walk {
	/* The caller's to set. */
	unsigned limit;
	bool (*is_far_enough)(const struct vs_walk *walk); /* or NULL */

	uintptr_t caller;
	unsigned skipped, count;
	uint64_t frames[VS_MAX_FRAMES];
	const uintptr_t *places[VS_MAX_FRAMES]; /* where the return addresses lie, if known */
};

/* From the frame that returns to `caller` on. */
void vs_walk_stack(struct vs_walk *walk, const void *caller);

/* The site of those frames, and of this thread's Python stack `with_python`. In sites.c. */
uint32_t vs_intern_stack(const uint64_t *frames, unsigned count, bool with_python);

#endif
