/*
 * The events of messaging_events.def, whichever library they are of. They have the same layout in
 * both, so UCP's structs stand for libfabric's too.
 */
#ifndef VS_TRACEPOINTS_MESSAGING_H
#define VS_TRACEPOINTS_MESSAGING_H

#include "tracepoints/events.h"

/* A library, by the first of its events. */
enum vs_messaging { VS_UCP = VS_EV_ucp_library, VS_LIBFABRIC = VS_EV_fi_library };

/* The library's event that corresponds to one of UCP. */
static inline enum vs_event_id vs_event_of(enum vs_messaging library, enum vs_event_id of_ucp)
{
	return (enum vs_event_id)(library + (of_ucp - VS_EV_ucp_library));
}

/* The reverse. Any other event stays what it is. */
static inline enum vs_event_id vs_as_ucp_event(enum vs_event_id id)
{
	if (id < VS_EV_fi_library || id > VS_EV_fi_wait)
		return id;
	return (enum vs_event_id)(VS_EV_ucp_library + (id - VS_EV_fi_library));
}

static inline bool vs_is_receive(enum vs_operation_kind kind)
{
	return kind == VS_TAGGED_RECEIVE || kind == VS_PLAIN_RECEIVE || kind == VS_STREAM_RECEIVE;
}

#endif
