#include "interpose/checkpoints.h"

#include "interpose/messaging/operations.h"
#include "interpose/mpi/call.h"

void vs_restate(const struct vs_origin *origin, enum vs_event_id id, struct vs_head *event)
{
	vs_emit_as(event->tid, 0,
		   VS_EVENT(restated, .first_seq = origin->seq, .first_ns = origin->stamp));
	vs_emit_as(event->tid, event->call, id, event);
}

void vs_checkpoint(void)
{
	vs_mpi_checkpoint();
	vs_messaging_checkpoint();
}
