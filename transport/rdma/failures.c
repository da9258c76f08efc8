/* Ends the job over a failure of the transport, with all that the device has said about it. */
#include "tracepoints/schema.h"
#include "transport/rdma/net.h"

#include <stdio.h>
#include <unistd.h>

/* Long enough for the other end to report what it saw, before the launcher kills it. */
#define GRACE_US 200000

/* The latest event that ended nothing by itself. */
static char omen[128];

static const struct vs_link *link_of(const struct ibv_async_event *event)
{
	switch (event->event_type) {
	case IBV_EVENT_QP_FATAL:
	case IBV_EVENT_QP_REQ_ERR:
	case IBV_EVENT_QP_ACCESS_ERR:
	case IBV_EVENT_QP_LAST_WQE_REACHED:
		return event->element.qp->qp_context;
	default:
		return NULL;
	}
}

/* A port that goes down may come back in time, and LAST_WQE_REACHED is only ever an effect. */
static bool is_fatal(enum ibv_event_type type)
{
	return type == IBV_EVENT_QP_FATAL || type == IBV_EVENT_QP_REQ_ERR ||
	       type == IBV_EVENT_QP_ACCESS_ERR || type == IBV_EVENT_CQ_ERR ||
	       type == IBV_EVENT_SRQ_ERR || type == IBV_EVENT_DEVICE_FATAL;
}

/* Returns whether one was fatal. The first such goes to `what` and `link`. */
static bool read_events(char *what, size_t size, const struct vs_link **link)
{
	struct ibv_async_event event;
	bool is_over = false;

	while (!ibv_get_async_event(vs_net.context, &event)) {
		enum ibv_event_type type = event.event_type;
		bool is_first = is_fatal(type) && !is_over;

		if (is_first)
			*link = link_of(&event);
		if (is_first || type == IBV_EVENT_QP_LAST_WQE_REACHED || type == IBV_EVENT_PORT_ERR)
			snprintf(is_first ? what : omen, is_first ? size : sizeof(omen),
				 "%s (async event %d)", vs_async_name(type), type);
		is_over |= is_first;
		ibv_ack_async_event(&event);
	}
	return is_over;
}

void vs_fail_link(const struct vs_link *link, const char *what)
{
	const struct vs_link *other;
	char cause[128] = "", whom[80] = "the transport";

	read_events(cause, sizeof(cause), &other);
	if (link)
		snprintf(whom, sizeof(whom), "the connection to %s", link->title);
	vs_complain("%s failed: %s%s%s%s%s", whom, what, *cause ? "; with " : "", cause,
		    *omen ? "; also reported: " : "", omen);
	usleep(GRACE_US);
	vs_end_job(1);
}

void vs_take_async_events(void)
{
	const struct vs_link *link = NULL;
	char what[128];

	if (read_events(what, sizeof(what), &link))
		vs_fail_link(link, what);
}

void vs_fail_work(const struct ibv_wc *completion)
{
	char what[160];

	snprintf(what, sizeof(what), "%s (status %d, %s)", vs_wc_status_name(completion->status),
		 completion->status, ibv_wc_status_str(completion->status));
	vs_fail_link(vs_link_of_qp(completion->qp_num), what);
}

/* Some calls return the errno value, and others -1. */
void vs_check(const char *call, int result)
{
	if (result)
		VS_DIE("%s failed: %s", call, strerror(result > 0 ? result : errno));
}

void *vs_need(const char *call, void *object)
{
	vs_check(call, object ? 0 : -1);
	return object;
}
