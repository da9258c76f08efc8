#include "base/footprint.h"

#include <sys/param.h>

#define LINE 64

__thread struct vs_footprint *vs_open_footprint;

static uintptr_t span_of(const void *from, size_t size)
{
	uintptr_t offset = (uintptr_t)from % LINE;

	return (uintptr_t)from - offset + MIN((offset + size - 1) / LINE, LINE - 1);
}

void vs_add_to_footprint(const void *from, size_t size)
{
	struct vs_footprint *footprint = vs_open_footprint;
	uintptr_t span = span_of(from, size);

	for (size_t i = footprint->count; i-- > 0;)
		if (footprint->spans[i] / LINE == span / LINE) {
			footprint->spans[i] = MAX(footprint->spans[i], span);
			return;
		}
	if (footprint->count < VS_FOOTPRINT_SPANS)
		footprint->spans[footprint->count++] = span;
}

static void prefetch_span(uintptr_t span)
{
	for (uintptr_t i = 0; i <= span % LINE; i++) {
		/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
		__builtin_prefetch((const void *)(span + i * LINE));
		/* GCC takes a loop that only prefetches to have no effect, and drops it. */
		__asm__ volatile("");
	}
}

void vs_prefetch(const void *from, size_t size)
{
	prefetch_span(span_of(from, size));
}

void vs_prefetch_footprint(const struct vs_footprint *footprint)
{
	for (size_t i = 0; i < footprint->count; i++)
		prefetch_span(footprint->spans[i]);
}
