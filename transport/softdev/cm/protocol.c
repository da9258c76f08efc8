/* What an id does on a message from its peer, on its peer's death, and when time runs out. */
#include "base/clock.h"
#include "transport/softdev/cm/cm.h"

/* How often to look whether peers still live. Their kernel would have said goodbye for them. */
#define WATCH_NS (200 * VS_MS)
/* The statuses of a failed service lookup. */
#define SIDR_UNSUPPORTED 1
#define SIDR_REJECTED 2

uint8_t vs_room_for_data(const struct vs_id *id, enum vs_message_type type)
{
	if (vs_cm.port.iwarp)
		return UINT8_MAX;
	if (vs_is_datagram(id))
		return type == VS_REQUEST ? 180 : 136;
	return type == VS_REQUEST ? 56 : type == VS_REPLY ? 196 : 148;
}

void vs_tell_peer(struct vs_id *id, enum vs_message_type type, int reason, const void *data,
		  uint8_t length)
{
	struct vs_message message = { .type = type,
				      .node = vs_cm.port.node,
				      .from = id->serial,
				      .to = id->peer_serial,
				      .space = id->id.ps,
				      .terms = id->mine,
				      .reason = reason,
				      .length = data ? length : 0 };

	memcpy(&message.source, &id->id.route.addr.src_storage, sizeof(message.source));
	memcpy(&message.destination, &id->id.route.addr.dst_storage, sizeof(message.destination));
	if (data)
		memcpy(message.data, data, length);
	vs_soft_send(id->peer, &message, sizeof(message));
}

void vs_set_state(struct vs_id *id, enum vs_id_state state)
{
	uint64_t now = vs_now();
	bool awaits =
		state == VS_REQUEST_SENT || state == VS_REPLY_SENT || state == VS_DISCONNECT_SENT;

	id->state = state;
	id->deadline = awaits ? now + vs_cm.port.timeout_ns : VS_NEVER;
	vs_soft_tick_by(MIN(id->deadline, now + WATCH_NS));
}

static void conclude(struct vs_id *id, enum vs_id_state state, enum rdma_cm_event_type event,
		     int status, const struct vs_message *message)
{
	vs_set_state(id, state);
	vs_report(id, event, status, message);
}

/* The QP goes to RTS without a call that anyone could see. */
void vs_establish_iwarp(struct vs_id *id, const struct vs_message *reply)
{
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_RTS,
		.qp_access_flags = IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ,
		.ah_attr = { .dlid = VS_LID, .port_num = VS_PORT },
		.path_mtu = MIN(id->mine.mtu, id->theirs.mtu),
		.dest_qp_num = id->theirs.qpn,
		.max_rd_atomic = MIN(id->mine.initiator_depth, id->theirs.responder_resources),
		.max_dest_rd_atomic = id->mine.responder_resources,
		.timeout = VS_ACK_TIMEOUT,
		.retry_cnt = VS_MAX_RETRY,
	};

	if (vs_soft_qp_state(id->mine.qpn) <= IBV_QPS_RTR)
		vs_soft_set_qp(id->mine.qpn, &attr,
			       IBV_QP_STATE | IBV_QP_ACCESS_FLAGS | IBV_QP_AV | IBV_QP_PATH_MTU |
				       IBV_QP_DEST_QPN | IBV_QP_MAX_QP_RD_ATOMIC |
				       IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_TIMEOUT |
				       IBV_QP_RETRY_CNT);
	conclude(id, VS_ESTABLISHED, RDMA_CM_EVENT_ESTABLISHED, 0, reply);
}

void vs_close_iwarp(struct vs_id *id)
{
	vs_soft_set_qp(id->mine.qpn, &(struct ibv_qp_attr){ .qp_state = IBV_QPS_ERR },
		       IBV_QP_STATE);
	vs_tell_peer(id, VS_GONE, 0, NULL, 0);
	conclude(id, VS_CLOSED, RDMA_CM_EVENT_DISCONNECTED, 0, NULL);
}

static void on_reject(struct vs_id *id, int reason, const struct vs_message *message)
{
	if (!vs_is_datagram(id))
		conclude(id, VS_CLOSED, RDMA_CM_EVENT_REJECTED,
			 vs_cm.port.iwarp ? -ECONNREFUSED : reason, message);
	else if (!id->passive)
		conclude(id, VS_CLOSED, RDMA_CM_EVENT_UNREACHABLE,
			 reason == VS_REJ_NO_SERVICE ? SIDR_UNSUPPORTED : SIDR_REJECTED, message);
}

static void on_gone(struct vs_id *id)
{
	if (id->state < VS_ESTABLISHED)
		on_reject(id, VS_REJ_CONSUMER, NULL);
	else if (vs_cm.port.iwarp)
		vs_close_iwarp(id);
	else if (id->state == VS_DISCONNECT_RECEIVED)
		id->state = VS_CLOSED;
	else
		conclude(id, VS_CLOSED, RDMA_CM_EVENT_DISCONNECTED, 0, NULL);
}

static void on_reply(struct vs_id *id, const struct vs_message *reply)
{
	id->peer_serial = reply->from;
	id->theirs = reply->terms;
	if (vs_cm.port.iwarp)
		vs_establish_iwarp(id, reply);
	else if (vs_is_datagram(id))
		conclude(id, VS_CLOSED, RDMA_CM_EVENT_ESTABLISHED, 0, reply);
	else
		conclude(id, VS_REPLY_RECEIVED, RDMA_CM_EVENT_CONNECT_RESPONSE, 0, reply);
}

static void on_disconnect(struct vs_id *id)
{
	if (id->state == VS_DISCONNECT_SENT)
		on_gone(id);
	else
		conclude(id, VS_DISCONNECT_RECEIVED, RDMA_CM_EVENT_DISCONNECTED, 0, NULL);
}

static struct vs_id *find_addressee(const struct vs_message *message)
{
	struct vs_id *id = vs_cm.ids;

	if (message->to)
		HASH_FIND(hh, vs_cm.ids, &message->to, sizeof(message->to), id);
	else
		while (id && id->peer_serial != message->from)
			id = id->hh.next;
	return id;
}

static bool has_peer(const struct vs_id *id)
{
	return id->state >= VS_REQUEST_SENT && id->state != VS_CLOSED;
}

static void receive(const void *bytes)
{
	struct vs_message message;
	struct vs_id *id;

	memcpy(&message, bytes, sizeof(message));
	if (message.type == VS_REQUEST) {
		vs_take_connect_request(&message);
		return;
	}
	id = find_addressee(&message);
	if (!id && message.type == VS_GONE)
		vs_drop_held_request(message.from);
	if (!id || !has_peer(id))
		return;
	if (message.type == VS_REPLY && id->state == VS_REQUEST_SENT)
		on_reply(id, &message);
	else if (message.type == VS_READY && id->state == VS_REPLY_SENT)
		conclude(id, VS_ESTABLISHED, RDMA_CM_EVENT_ESTABLISHED, 0, NULL);
	else if (message.type == VS_REJECT && id->state < VS_ESTABLISHED)
		on_reject(id, message.reason, &message);
	else if (message.type == VS_DISCONNECT)
		on_disconnect(id);
	else if (message.type == VS_GONE)
		on_gone(id);
}

static void time_out(struct vs_id *id)
{
	vs_tell_peer(id, VS_GONE, 0, NULL, 0);
	conclude(id, VS_CLOSED,
		 id->state == VS_DISCONNECT_SENT ? RDMA_CM_EVENT_DISCONNECTED
						 : RDMA_CM_EVENT_UNREACHABLE,
		 -ETIMEDOUT, NULL);
}

static void tick(uint64_t now)
{
	vs_retry_held_requests(now);
	for (struct vs_id *id = vs_cm.ids; id; id = id->hh.next) {
		if (!has_peer(id))
			continue;
		if (!vs_soft_is_live(id->peer))
			on_gone(id);
		else if (now >= id->deadline)
			time_out(id);
		else if (vs_cm.port.iwarp && id->state == VS_ESTABLISHED &&
			 vs_soft_qp_state(id->mine.qpn) != IBV_QPS_RTS)
			vs_close_iwarp(id);
		else
			vs_soft_tick_by(MIN(id->deadline, now + WATCH_NS));
	}
}

const struct vs_manager vs_protocol = { receive, tick };
