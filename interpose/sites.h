/*
 * Call sites. Each distinct stack is emitted once, after the modules that it runs through, and is
 * known by its number from then on. Nothing here allocates or takes a lock of ours, so it may run
 * in a signal handler or under an allocator's lock.
 *
 * `caller` is a return address on the calling thread's stack. 0 means that there is no site.
 */
#ifndef VS_INTERPOSE_SITES_H
#define VS_INTERPOSE_SITES_H

#include "base/linkage.h"
#include "interpose/hash.h"

#include <stdbool.h>
#include <stdint.h>

#define VS_SHORT_FRAMES 8
#define VS_SHORTCUTS 4096

void vs_sites_start(void);

/* One frame, at the cost of a table lookup. */
uint32_t vs_site(const void *caller);
/* With its callers, at the cost of unwinding. */
uint32_t vs_stack(const void *caller);
/* The same for a process that ends, perhaps in a signal handler. */
uint32_t vs_last_stack(const void *caller);
/* With just enough callers to get past language bindings, tools and helpers. Cheap if repeated. */
uint32_t vs_short_stack(const void *caller);
/* The same for a hook's `frame`. With NULL it is vs_site(). */
uint32_t vs_site_at(const void *caller, const void *frame);
/* With all callers up to the program, or to its Python lines. Cheap if repeated, or else 0. */
uint32_t vs_site_through(const void *caller, const void *frame);
/* A new one, of Python's frames alone. */
uint32_t vs_python_site(const char *frames);

/*
 * A short stack that was unwound before. When the stack is as deep again, and the same return
 * addresses lie in the same places, it is the same stack. Written once, with `caller` last.
 */
struct vs_shortcut {
	const void *_Atomic caller;
	const void *frame;
	uint32_t site;
	_Atomic bool is_taken;
	struct vs_return {
		const uintptr_t *place; /* NULL after the last */
		uintptr_t address;
	} returns[VS_SHORT_FRAMES];
};

extern struct vs_shortcut vs_shortcuts[VS_SHORTCUTS];

static inline struct vs_shortcut *vs_shortcut_for(const void *caller, const void *frame,
						  unsigned probe)
{
	return &vs_shortcuts[(vs_scatter((uintptr_t)caller ^ (uintptr_t)frame << 16) + probe) %
			     VS_SHORTCUTS];
}

/* 0 unless that probe of the table has the site. */
static inline uint32_t vs_known_site(const void *caller, const void *frame, unsigned probe)
{
	const struct vs_shortcut *shortcut = vs_shortcut_for(caller, frame, probe);

	if (VS_UNLIKELY(shortcut->caller != caller) || VS_UNLIKELY(shortcut->frame != frame))
		return 0;
		/* Innermost first: each match shows that the next place is still on this stack. */
#pragma GCC unroll 8
	for (unsigned i = 0; i < VS_SHORT_FRAMES; i++) {
		const struct vs_return *outer = &shortcut->returns[i];

		if (!outer->place)
			break;
		if (VS_UNLIKELY(*outer->place != outer->address))
			return 0;
	}
	return shortcut->site;
}

/* Emits the frame that holds this address, if it lies in that of `caller` or of one of its callers.
 */
void vs_emit_frame_of(const void *caller, uintptr_t buffer);

/* Whether `caller` lies in an MPI library, one of its language bindings or a PMPI tool. */
bool vs_caller_is_mpi(const void *caller);

#endif
