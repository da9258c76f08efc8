#include "interpose/emit.h"

#include "interpose/direct.h"
#include "interpose/status.h"
#include "interpose/writers.h"

uint32_t vs_emit_flagged(uint32_t tid, uint32_t call, enum vs_event_id id, struct vs_head *event,
			 unsigned flags)
{
	struct vs_writer *writer = vs_self.writer;

	event->tid = tid;
	event->call = call;
	if (writer->journal)
		event->seq = vs_write_event(writer, id, event, flags);
	else if (vs_has_writer())
		vs_fire_directly(writer, id, event, flags);
	else
		event->seq = atomic_fetch_add(&vs_page->unplaced, 1 + !!flags) + 1 + !!flags;
	return event->seq;
}

uint32_t vs_emit_as(uint32_t tid, uint32_t call, enum vs_event_id id, struct vs_head *event)
{
	return vs_emit_flagged(tid, call, id, event, 0);
}

uint32_t vs_emit(enum vs_event_id id, struct vs_head *event)
{
	vs_announce();
	return vs_emit_as(vs_self.tid, vs_self.call, id, event);
}

uint32_t vs_emit_in_call(enum vs_event_id id, struct vs_head *event)
{
	if (vs_self.call)
		return vs_emit_as(vs_self.tid, vs_self.call, id, event);
	vs_self.call = vs_emit_as(vs_self.tid, VS_OPENS_CALL, id, event);
	return vs_self.call;
}
