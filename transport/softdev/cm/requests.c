/*
 * Requests to connect, as they reach the passive process.
 *
 * Some servers, such as perftest's, stop listening and then listen again while their client dials.
 * They win that race because real routes take time to resolve. So a request for a port on which
 * this process has listened before waits a while for the next listener.
 */
#include "base/clock.h"
#include "transport/softdev/cm/cm.h"

#include <stdlib.h>

#define GRACE_NS (2 * VS_SECOND)

struct vs_held {
	struct vs_message request; /* its `from` is 0 once the caller has given up */
	uint64_t until;
	struct vs_held *prev, *next;
};

static struct vs_id *find_listener(const struct vs_message *request)
{
	for (struct vs_id *id = vs_cm.ids; id; id = id->hh.next)
		if (id->state == VS_LISTENING && id->id.ps == request->space &&
		    id->port == be16toh(request->destination.v4.sin_port))
			return vs_accepts(id, &request->destination) ? id : NULL;
	return NULL;
}

static void answer(const struct vs_message *request)
{
	struct vs_id *listener = find_listener(request), *id = NULL;

	if (listener)
		id = vs_new_id(listener->id.channel, listener->id.context, request->space);
	if (!id) {
		struct vs_message refusal = { .type = VS_REJECT,
					      .to = request->from,
					      .reason = VS_REJ_NO_SERVICE };

		vs_soft_send(request->node, &refusal, sizeof(refusal));
		return;
	}
	id->listener = listener;
	id->passive = true;
	id->peer = request->node;
	id->peer_serial = request->from;
	id->theirs = request->terms;
	id->mine.mtu = MIN(id->mine.mtu, id->theirs.mtu);
	id->mine.responder_resources = MIN(id->theirs.initiator_depth, vs_cm.port.max_rd_atomic);
	id->mine.initiator_depth = MIN(id->theirs.responder_resources, vs_cm.port.max_rd_atomic);
	id->mine.retry = id->theirs.retry;
	memcpy(&id->id.route.addr.src_storage, &request->destination, sizeof(union vs_address));
	memcpy(&id->id.route.addr.dst_storage, &request->source, sizeof(union vs_address));
	vs_attach_to_device(id);
	vs_find_path(id);
	vs_set_state(id, VS_REQUEST_RECEIVED);
	vs_report(id, RDMA_CM_EVENT_CONNECT_REQUEST, 0, request);
}

void vs_take_connect_request(const struct vs_message *request)
{
	uint16_t port = be16toh(request->destination.v4.sin_port);
	struct vs_held *held = NULL;

	if (!find_listener(request) &&
	    vs_soft_last_listener(request->space == RDMA_PS_UDP, port) == vs_cm.port.node)
		held = malloc(sizeof(*held));
	if (!held) {
		answer(request);
		return;
	}
	*held = (struct vs_held){ .request = *request, .until = vs_now() + GRACE_NS };
	DL_APPEND(vs_cm.held, held);
	vs_soft_tick_by(held->until);
}

void vs_retry_held_requests(uint64_t now)
{
	struct vs_held *held = vs_cm.held, *next;

	for (vs_cm.held = NULL; held; held = next) {
		next = held->next;
		if (now < held->until && !find_listener(&held->request)) {
			DL_APPEND(vs_cm.held, held);
			vs_soft_tick_by(held->until);
			continue;
		}
		if (held->request.from)
			answer(&held->request);
		free(held);
	}
}

void vs_drop_held_request(uint32_t from)
{
	for (struct vs_held *held = vs_cm.held; held; held = held->next)
		if (held->request.from == from)
			held->request.from = 0;
}
