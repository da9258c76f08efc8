/* The calls that make and end a connection. */
#include "transport/softdev/cm/cm.h"

static const struct rdma_conn_param usual = { .responder_resources = RDMA_MAX_RESP_RES,
					      .initiator_depth = RDMA_MAX_INIT_DEPTH,
					      .retry_count = VS_MAX_RETRY,
					      .rnr_retry_count = VS_MAX_RETRY };

static bool is_valid_depth(uint8_t depth)
{
	return depth == RDMA_MAX_RESP_RES || depth <= vs_cm.port.max_rd_atomic;
}

/* The passive end's depths start as those that the request asks for. Returns 0 or an errno. */
static int set_terms(struct vs_id *id, const struct rdma_conn_param *param,
		     enum vs_message_type type)
{
	struct vs_terms *mine = &id->mine;
	struct ibv_qp *qp = id->id.qp;

	if (id->state != (type == VS_REQUEST ? VS_ROUTED : VS_REQUEST_RECEIVED) ||
	    param->private_data_len > vs_room_for_data(id, type))
		return EINVAL;
	if (!vs_is_datagram(id) && (!is_valid_depth(param->responder_resources) ||
				    !is_valid_depth(param->initiator_depth)))
		return EINVAL;
	if (type == VS_REQUEST) {
		mine->responder_resources = mine->initiator_depth = vs_cm.port.max_rd_atomic;
		mine->retry = MIN(param->retry_count, VS_MAX_RETRY);
	}
	if (param->responder_resources != RDMA_MAX_RESP_RES)
		mine->responder_resources = param->responder_resources;
	if (param->initiator_depth != RDMA_MAX_INIT_DEPTH)
		mine->initiator_depth = param->initiator_depth;
	mine->qpn = qp ? qp->qp_num : param->qp_num;
	mine->srq = qp ? qp->srq != NULL : param->srq;
	mine->flow_control = param->flow_control;
	mine->rnr_retry = MIN(param->rnr_retry_count, VS_MAX_RETRY);
	return vs_cm.port.iwarp && vs_soft_qp_state(mine->qpn) > IBV_QPS_RTR ? EINVAL : 0;
}

int rdma_connect(struct rdma_cm_id *outer, struct rdma_conn_param *given)
{
	const struct rdma_conn_param *param = given ? given : &usual;
	struct vs_id *id = vs_id_of(outer);
	uint16_t port = be16toh(rdma_get_dst_port(outer));
	int error;

	vs_soft_lock();
	error = set_terms(id, param, VS_REQUEST);
	if (error)
		return vs_unlock_with(error);
	id->peer = vs_soft_port_owner(vs_is_datagram(id), port);
	if (!id->peer)
		id->peer = vs_soft_last_listener(vs_is_datagram(id), port);
	/* Where nobody has the port, our own adapter refuses, as the far one would. */
	if (!id->peer)
		id->peer = vs_cm.port.node;
	vs_set_state(id, VS_REQUEST_SENT);
	vs_tell_peer(id, VS_REQUEST, 0, param->private_data, param->private_data_len);
	vs_soft_unlock();
	return vs_finish_call(id);
}

int rdma_accept(struct rdma_cm_id *outer, struct rdma_conn_param *given)
{
	const struct rdma_conn_param *param = given ? given : &usual;
	struct vs_id *id = vs_id_of(outer);

	vs_soft_lock();
	if (vs_unlock_with(set_terms(id, param, VS_REPLY)) || vs_connect_qp(id))
		return -1;
	vs_soft_lock();
	if (id->state != VS_REQUEST_RECEIVED) {
		vs_soft_unlock();
		vs_move_qp(id, IBV_QPS_ERR);
		return rdma_seterrno(EINVAL);
	}
	vs_tell_peer(id, VS_REPLY, 0, param->private_data, param->private_data_len);
	if (vs_cm.port.iwarp)
		vs_establish_iwarp(id, NULL);
	else
		vs_set_state(id, vs_is_datagram(id) ? VS_CLOSED : VS_REPLY_SENT);
	vs_soft_unlock();
	return vs_is_datagram(id) ? 0 : vs_finish_call(id);
}

static int reject(struct vs_id *id, int reason, const void *data, uint8_t length)
{
	vs_soft_lock();
	if ((id->state != VS_REQUEST_RECEIVED && id->state != VS_REPLY_RECEIVED) ||
	    length > vs_room_for_data(id, VS_REJECT))
		return vs_unlock_with(EINVAL);
	vs_tell_peer(id, VS_REJECT, reason, data, length);
	id->state = VS_CLOSED;
	return vs_unlock_with(0);
}

int rdma_reject(struct rdma_cm_id *id, const void *data, uint8_t length)
{
	return reject(vs_id_of(id), VS_REJ_CONSUMER, data, length);
}

int rdma_reject_ece(struct rdma_cm_id *id, const void *data, uint8_t length)
{
	return reject(vs_id_of(id), VS_REJ_VENDOR_OPTION, data, length);
}

static int send_ready(struct vs_id *id)
{
	vs_soft_lock();
	if (id->state != VS_REPLY_RECEIVED)
		return vs_unlock_with(EINVAL);
	vs_tell_peer(id, VS_READY, 0, NULL, 0);
	vs_set_state(id, VS_ESTABLISHED);
	return vs_unlock_with(0);
}

int vs_confirm(struct vs_id *id)
{
	int error;

	if (!vs_connect_qp(id) && !send_ready(id))
		return 0;
	error = errno;
	vs_move_qp(id, IBV_QPS_ERR);
	reject(id, VS_REJ_CONSUMER, NULL, 0);
	return rdma_seterrno(error);
}

int rdma_establish(struct rdma_cm_id *id)
{
	return id->qp ? rdma_seterrno(EINVAL) : send_ready(vs_id_of(id));
}

int rdma_notify(struct rdma_cm_id *outer, enum ibv_event_type event)
{
	struct vs_id *id = vs_id_of(outer);

	vs_soft_lock();
	if (event != IBV_EVENT_COMM_EST || id->state != VS_REPLY_SENT)
		return vs_unlock_with(id->state == VS_ESTABLISHED ? EISCONN : EINVAL);
	vs_set_state(id, VS_ESTABLISHED);
	vs_report(id, RDMA_CM_EVENT_ESTABLISHED, 0, NULL);
	return vs_unlock_with(0);
}

int rdma_disconnect(struct rdma_cm_id *outer)
{
	struct vs_id *id = vs_id_of(outer);
	bool reported;

	if (vs_move_qp(id, vs_cm.port.iwarp ? IBV_QPS_SQD : IBV_QPS_ERR))
		return -1;
	vs_soft_lock();
	if (id->state < VS_REQUEST_SENT || vs_is_datagram(id))
		return vs_unlock_with(EINVAL);
	if (id->state == VS_DISCONNECT_RECEIVED) {
		vs_tell_peer(id, VS_GONE, 0, NULL, 0);
		id->state = VS_CLOSED;
	} else if (id->state == VS_ESTABLISHED && vs_cm.port.iwarp) {
		vs_close_iwarp(id);
	} else if (id->state == VS_ESTABLISHED || id->state == VS_REPLY_SENT) {
		vs_tell_peer(id, VS_DISCONNECT, 0, NULL, 0);
		vs_set_state(id, VS_DISCONNECT_SENT);
	}
	reported = id->state == VS_DISCONNECT_SENT ||
		   VS_CONTAINER(outer->channel, struct vs_channel, channel)->events.items;
	vs_soft_unlock();
	return reported ? vs_finish_call(id) : 0;
}
