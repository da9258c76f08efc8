/*
 * ibv_fork_init(): registered pages are left out of children, as with the real library. That takes
 * whole pages, so a child may lack parts of the heap.
 */
#include "transport/softdev/memory.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

VS_EXPORT int ibv_dontfork_range(void *base, size_t size);
VS_EXPORT int ibv_dofork_range(void *base, size_t size);

struct range {
	uintptr_t start, end;
	struct range *prev, *next;
};

static bool enabled, too_late;
static struct range *ranges; /* by start; they may overlap */

static void forget_ranges(void)
{
	ranges = NULL;
}

__attribute__((constructor)) static void read_environment(void)
{
	enabled = getenv("RDMAV_FORK_SAFE") || getenv("IBV_FORK_SAFE");
	pthread_atfork(NULL, NULL, forget_ranges);
}

int ibv_fork_init(void)
{
	vs_lock();
	enabled |= !too_late;
	return vs_leave_with(enabled ? 0 : EINVAL);
}

enum ibv_fork_status ibv_is_fork_initialized(void)
{
	return enabled ? IBV_FORK_ENABLED : IBV_FORK_DISABLED;
}

static struct range pages_of(void *start, size_t length)
{
	uintptr_t page = (uintptr_t)getpagesize(), at = (uintptr_t)start;

	return (struct range){ .start = at - at % page, .end = roundup(at + length, page) };
}

static int advise(uintptr_t start, uintptr_t end, int advice)
{
	return start < end && syscall(SYS_madvise, start, end - start, advice) ? errno : 0;
}

static int by_start(const struct range *one, const struct range *other)
{
	return one->start < other->start ? -1 : 1;
}

int vs_keep_from_children(void *start, size_t length)
{
	struct range *range;
	int error;

	too_late = true;
	if (!enabled)
		return 0;
	range = malloc(sizeof(*range));
	if (!range)
		return ENOMEM;
	*range = pages_of(start, length);
	error = advise(range->start, range->end, MADV_DONTFORK);
	if (error)
		free(range);
	else
		DL_INSERT_INORDER(ranges, range, by_start);
	return error;
}

int vs_return_to_children(void *start, size_t length)
{
	struct range gone = pages_of(start, length), *range = ranges;
	uintptr_t at = gone.start;

	while (range && (range->start != gone.start || range->end != gone.end))
		range = range->next;
	if (!range)
		return enabled ? EINVAL : 0;
	DL_DELETE(ranges, range);
	/* Only the gaps between the ranges that remain. */
	for (struct range *kept = ranges; kept && kept->start < gone.end; kept = kept->next) {
		advise(at, kept->start, MADV_DOFORK);
		at = MAX(at, kept->end);
	}
	free(range);
	return advise(at, gone.end, MADV_DOFORK);
}

int ibv_dontfork_range(void *base, size_t size)
{
	vs_lock();
	return vs_leave_with(vs_keep_from_children(base, size)) ? -1 : 0;
}

int ibv_dofork_range(void *base, size_t size)
{
	vs_lock();
	return vs_leave_with(vs_return_to_children(base, size)) ? -1 : 0;
}
