/* Says in which frame a call's buffer lies, so that a reader can find its variable. */
#ifndef VS_INTERPOSE_MPI_STACK_BUFFERS_H
#define VS_INTERPOSE_MPI_STACK_BUFFERS_H

#include "interpose/mpi/call.h"

/* How far above a hook the stack is taken to go on. */
#define VS_STACK_REACH (64UL << 20)

void vs_place_stack_buffer(const struct vs_call *call, uintptr_t buffer);

/* Once the call has its site, and before its opening event. */
static inline void vs_place_buffers(const struct vs_call *call)
{
	uintptr_t sent = vs_word(call, 'b'), received = vs_word(call, 'B');

	if (sent - (uintptr_t)call->frame < VS_STACK_REACH)
		vs_place_stack_buffer(call, sent);
	if (received - (uintptr_t)call->frame < VS_STACK_REACH)
		vs_place_stack_buffer(call, received);
}

#endif
