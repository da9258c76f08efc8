#include "interpose/walk.h"

#include "base/aarch64.h"
#include "interpose/resolve.h"

#include <unwind.h>

static const uintptr_t *place_of_return(struct _Unwind_Context *context, uintptr_t address)
{
	const uintptr_t *frame = (const uintptr_t *)_Unwind_GetCFA(context);
#ifdef __aarch64__
	/*
	 * The callee saves it anywhere in its frame. No function of libgcc tells where, but its
	 * context begins with the place of each register, and we link our own copy.
	 */
	const uintptr_t *place = ((const uintptr_t *const *)context)[VS_LINK_REGISTER];

	if (place >= frame || (const void *)place < (const void *)context)
		return NULL;
#else
	/* A call leaves it just below the caller's frame. */
	const uintptr_t *place = frame - 1;
#endif
	return vs_without_signature(*place) == address ? place : NULL;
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
