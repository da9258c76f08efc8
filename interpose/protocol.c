#include "tracepoints/protocol.h"

#include "interpose/process.h"

void vs_trace_protocol(enum vs_event_id id, struct vs_head *event)
{
	if (!vs_enter())
		return;
	vs_emit(id, event);
	vs_leave();
}
