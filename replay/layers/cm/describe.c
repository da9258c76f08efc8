/* The events of the connection manager in words. */
#include "replay/layers/cm/cm.h"
#include "replay/layers/verbs/names.h"
#include "tracepoints/schema.h"

/* The parameters of a connection keep the names that librdmacm gives them. */
#define FIELDS \
	"CM id {id}|event channel {channel}|at {source}|peer {destination}|" \
	"{private_data_len:byte} of private data|{srq?}with an SRQ|" \
	"{returned?}{value?}{error?}{type?}{status?}{listen_id?}{context?}{port_space?}{qp?}|*"

static const char *value_text(struct vs_pool *pool, const struct vs_event *event)
{
	switch (event->as.cm_call.function) {
	case VS_CM_resolve_addr:
	case VS_CM_resolve_route:
		return vs_phrase(pool, event, "within {value} ms");
	case VS_CM_listen:
		return vs_phrase(pool, event, "backlog {value}");
	case VS_CM_set_option:
		return vs_phrase(pool, event, "option {value!}");
	case VS_CM_notify:
		return vs_async_name((unsigned)event->as.cm_call.value);
	case VS_CM_get_cm_event:
	case VS_CM_ack_cm_event:
		return event->as.cm_call.returned && !event->as.cm_call.error
			       ? vs_cm_event_name((unsigned)event->as.cm_call.value)
			       : NULL;
	default:
		return NULL;
	}
}

struct vs_description vs_cm_describe(struct vs_pool *pool, const struct vs_job *job,
				     const struct vs_event *event)
{
	const struct vs_ev_cm_call *call = &event->as.cm_call;
	const char *name = "CM event", *text;

	if (event->id == VS_EV_cm_call) {
		name = vs_cm_function_name(call->function);
		text = call->returned ? vs_phrase(pool, event, "failed with {error}") : "called";
		text = vs_join(pool, text, ", ", value_text(pool, event));
	} else {
		text = vs_phrase(pool, event, "{type!}|status {status}|to listener {listen_id}");
	}
	text = vs_join(pool, text, ", ",
		       vs_object_name(pool, job->joined.at.process, job->joined.object));
	return (struct vs_description){ name,
					vs_join(pool, text, ", ", vs_phrase(pool, event, FIELDS)) };
}
