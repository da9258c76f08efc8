#include "interpose/unmap/watch.h"

#include "interpose/libc.h"
#include "interpose/process.h"
#include "interpose/resolve.h"
#include "interpose/sites.h"
#include "interpose/unmap/imports.h"
#include "interpose/unmap/regions.h"

#include <errno.h>
#include <stdarg.h>
#include <sys/param.h>

/* The C library's copy of the break. Asking sbrk(0) would run the hooks of UCX. */
extern void *volatile current_break __asm__("__curbrk");

/* Set by each thread that registers, before any hook here is in place. */
static _Atomic uintptr_t page_size;

/* What free() or realloc() may take away. */
struct before {
	uintptr_t heap_end;
	uintptr_t start, size; /* of the block, if it overlaps a region */
};

static bool enter(void)
{
	return vs_recording() && vs_enter();
}

/* Not through vs_emit(), which may allocate: our caller may be an allocator. */
static void gone(enum vs_unmapper by, uintptr_t addr, size_t length, const void *caller)
{
	if (!enter())
		return;
	if (vs_regions_overlap(addr, length))
		vs_emit_as(vs_self.tid, vs_self.call,
			   VS_EVENT(unmap, .by = by, .addr = addr, .length = length,
				    .site = vs_stack(caller)));
	vs_leave();
}

/* Recorded first, since afterwards another thread may map and register the same addresses. */
static int watch_munmap(void *addr, size_t length)
{
	if (!((uintptr_t)addr % page_size) && (uintptr_t)addr + length > (uintptr_t)addr)
		gone(VS_UNMAP_MUNMAP, (uintptr_t)addr, roundup(length, page_size), VS_CALLER);
	return VS_LIBC(munmap)(addr, length);
}

static int watch_madvise(void *addr, size_t length, int advice)
{
	int result = VS_LIBC(madvise)(addr, length, advice);

	if (!result && (advice == MADV_DONTNEED || advice == MADV_REMOVE))
		gone(VS_UNMAP_MADVISE, (uintptr_t)addr, roundup(length, page_size), VS_CALLER);
	return result;
}

static void *watch_mremap(void *old, size_t old_size, size_t new_size, int flags, ...)
{
	size_t had = roundup(old_size, page_size), has = roundup(new_size, page_size);
	va_list more;
	void *new;

	va_start(more, flags);
	new = VS_LIBC(mremap)(old, old_size, new_size, flags, va_arg(more, void *));
	va_end(more);
	if (new == MAP_FAILED)
		return new;
	if (new != old)
		gone(VS_UNMAP_MREMAP, (uintptr_t)old, had, VS_CALLER);
	else if (has < had)
		gone(VS_UNMAP_MREMAP, (uintptr_t)old + has, had - has, VS_CALLER);
	if (flags & MREMAP_FIXED)
		gone(VS_UNMAP_MREMAP, (uintptr_t) new, has, VS_CALLER);
	return new;
}

static struct before look_before(void *block)
{
	struct before before = { .heap_end = (uintptr_t)current_break };
	size_t size = block && vs_recording() ? VS_LIBC(malloc_usable_size)(block) : 0;

	if (size >= page_size && enter()) {
		if (vs_regions_overlap((uintptr_t)block, size)) {
			before.start = (uintptr_t)block;
			before.size = size;
		}
		vs_leave();
	}
	return before;
}

static bool is_mapped(uintptr_t page)
{
	int saved_errno = errno;
	unsigned char resident;
	bool mapped = !mincore((void *)(page * page_size), 1, &resident) || errno != ENOMEM;

	errno = saved_errno;
	return mapped;
}

/*
 * A freed block that stays mapped keeps its pages, and its keys keep working. So this asks the
 * kernel what has really gone, which is the top of the heap or else the block from some page on.
 */
static void look_after(const struct before *before, enum vs_unmapper by, const void *caller)
{
	uintptr_t heap_end = (uintptr_t)current_break, end = before->start + before->size;
	uintptr_t low, high;

	if (heap_end < before->heap_end) {
		heap_end = roundup(heap_end, page_size);
		gone(by, heap_end, roundup(before->heap_end, page_size) - heap_end, caller);
		return;
	}
	if (!before->size || is_mapped((end - 1) / page_size))
		return;
	for (low = before->start / page_size, high = (end - 1) / page_size; low < high;) {
		uintptr_t middle = low + (high - low) / 2;

		if (is_mapped(middle))
			low = middle + 1;
		else
			high = middle;
	}
	gone(by, low * page_size, roundup(end, page_size) - low * page_size, caller);
}

static void watch_free(void *block)
{
	struct before before = look_before(block);

	VS_LIBC(free)(block);
	look_after(&before, VS_UNMAP_FREE, VS_CALLER);
}

static void *watch_realloc(void *block, size_t size)
{
	struct before before = look_before(block);
	void *result = VS_LIBC(realloc)(block, size);

	look_after(&before, VS_UNMAP_REALLOC, VS_CALLER);
	return result;
}

/* Only the allocator itself can say how large its blocks are. */
static bool allocator_tells_sizes(void)
{
	static _Atomic enum { UNKNOWN, YES, NO } answer;

	if (answer == UNKNOWN)
		answer = vs_same_library(VS_LIBC(free), VS_LIBC(malloc_usable_size)) &&
					 vs_same_library(VS_LIBC(free), VS_LIBC(realloc))
				 ? YES
				 : NO;
	return answer == YES;
}

void vs_watch_unmapping(void)
{
#define IMPORT(function) .name = #function, .real = VS_LIBC(function), .hook = watch_##function
	const struct vs_import imports[] = {
		{ IMPORT(munmap) },
		{ IMPORT(mremap) },
		{ IMPORT(madvise) },
		{ IMPORT(realloc) },
		{ IMPORT(free), .keeps_address = true },
	};
	enum { OF_ALLOCATOR = 2 };

	page_size = (uintptr_t)getpagesize();
	vs_redirect_imports(imports,
			    VS_COUNT(imports) - (allocator_tells_sizes() ? 0 : OF_ALLOCATOR));
}
