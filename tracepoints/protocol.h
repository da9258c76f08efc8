/*
 * How the bundled MPI adds its events to a trace. The preload exports this function, and gives each
 * event its number and its MPI call. In an untraced process the weak reference stays NULL.
 */
#ifndef VS_TRACEPOINTS_PROTOCOL_H
#define VS_TRACEPOINTS_PROTOCOL_H

#include "tracepoints/events.h"

__attribute__((weak, visibility("default"))) void vs_trace_protocol(enum vs_event_id id,
								    struct vs_head *event);

#define VS_TRACE(name, ...) \
	(vs_trace_protocol \
		 ? vs_trace_protocol(VS_EV_##name, &(struct vs_ev_##name){ __VA_ARGS__ }.head) \
		 : (void)0)

#endif
