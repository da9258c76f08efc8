#include "interpose/walk.h"

#include "interpose/resolve.h"

#include <unwind.h>

/* On x86-64, a call leaves it just below the caller's frame. */
static const uintptr_t *place_of_return(struct _Unwind_Context *context, uintptr_t address)
{
	const uintptr_t *place = (const uintptr_t *)_Unwind_GetCFA(context) - 1;

	return *place == address ? place : NULL;
}

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *data)
{
	struct vs_walk *walk = data;
	int interrupted = 0;
	uintptr_t address = _Unwind_GetIPInfo(context, &interrupted);

	if (walk->caller && address != walk->caller)
		return ++walk->skipped < VS_MAX_SKIPPED_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
	walk->caller = 0;
	if (!address || vs_is_own((const void *)address))
		return _URC_NO_REASON;
	walk->places[walk->count] = interrupted ? NULL : place_of_return(context, address);
	walk->frames[walk->count++] = interrupted ? address : address - 1;
	if (walk->count == walk->limit || (walk->is_far_enough && walk->is_far_enough(walk)))
		return _URC_END_OF_STACK;
	return _URC_NO_REASON;
}

void vs_walk_stack(struct vs_walk *walk, const void *caller)
{
	walk->caller = (uintptr_t)caller;
	walk->skipped = walk->count = 0;
	_Unwind_Backtrace(add_frame, walk);
}
