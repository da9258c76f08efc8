#include "replay/layers/verbs/names.h"
#include "tracepoints/schema.h"

#define TIMEOUT_UNIT_NS 4096

/* A library may make QPs on a thread of its own, but it makes its PD when it is initialized. */
bool vs_is_library_qp(const struct vs_qp *qp)
{
	return qp->created.is_nested || (qp->pd && qp->pd->made.is_nested);
}

const struct vs_port *vs_port_of(const struct vs_qp *qp)
{
	return qp->device ? vs_map_get(&qp->device->ports, VS_KEY(qp->port)) : NULL;
}

struct vs_queue *vs_receive_queue(const struct vs_qp *qp)
{
	return qp->srq ? &qp->srq->queue : (struct vs_queue *)&qp->receives;
}

const struct vs_connection *vs_last_connection(const struct vs_qp *qp)
{
	return qp->connections.len ? qp->connections.at[qp->connections.len - 1] : NULL;
}

int64_t vs_retry_span(const struct vs_connection *connection)
{
	if (!connection->timeout)
		return 0;
	return ((int64_t)TIMEOUT_UNIT_NS << (connection->timeout & 31)) *
	       ((connection->retry_cnt & 7) + 1);
}

void vs_create_qp(const struct vs_ev_qp_create *create, const struct vs_mark *at)
{
	struct vs_verbs_process *verbs = vs_verbs(at->process);
	struct vs_qp *qp;

	if (!create->qp || vs_map_get(&verbs->qps, VS_KEY(create->qp)))
		return;
	qp = VS_NEW(struct vs_qp);
	*qp = (struct vs_qp){
		.id = create->qp,
		.qpn = create->qpn,
		.device = vs_map_get(&verbs->devices, VS_KEY(create->context)),
		.pd = vs_map_get(&verbs->memory.pds, VS_KEY(create->pd)),
		.send_cq = vs_cq_numbered(at->process, create->send_cq),
		.recv_cq = vs_cq_numbered(at->process, create->recv_cq),
		.srq = vs_map_get(&verbs->srqs, VS_KEY(create->srq)),
		.type = create->type,
		.signals_all = create->sq_sig_all,
		.is_adopted = create->adopted,
		.made_via = create->via,
		.max_inline = create->max_inline,
		.created = *at,
		.destroyed = VS_NEVER,
		.first_unsignaled = VS_NEVER,
		.sends = { .asked = create->asked_send_wr,
			   .size = create->max_send_wr,
			   .max_sge = create->max_send_sge },
		.receives = { .asked = create->asked_recv_wr,
			      .size = create->max_recv_wr,
			      .max_sge = create->max_recv_sge },
	};
	vs_list_qp(qp);
	vs_map_put(&verbs->qps, VS_KEY(qp->id), qp);
	vs_map_put(&verbs->qps_by_qpn, VS_KEY(qp->qpn, create->send_cq), qp);
	vs_map_put(&verbs->qps_by_qpn, VS_KEY(qp->qpn, create->recv_cq), qp);
	VS_PUSH(qp->send_cq->qps, qp);
	if (qp->recv_cq != qp->send_cq)
		VS_PUSH(qp->recv_cq->qps, qp);
	if (qp->srq)
		VS_PUSH(qp->srq->qps, qp);
}

static void disconnect(struct vs_qp *qp, int64_t time)
{
	struct vs_connection *connection = qp->connection;
	size_t unpolled = connection && connection->peer ? connection->peer->undelivered.count
							 : qp->inbox.count;

	VS_EACH_WQE(send, qp->sends.open)
		if (send->signaled)
			vs_cancel_entry(qp->send_cq);
	for (size_t i = 0; i < unpolled; i++)
		vs_cancel_entry(qp->recv_cq);
	vs_wqes_move(&qp->sends.open, NULL, connection ? &connection->stranded : NULL);
	vs_wqes_move(&qp->receives.open, NULL, connection ? &connection->unfilled : NULL);
	if (!connection)
		return;
	/* Receives that no message was meant for explain nothing, and there may be thousands. */
	while (connection->unfilled.count > unpolled)
		vs_wqes_drop(&connection->unfilled, connection->unfilled.list->prev);
	connection->until = time;
	qp->connection = NULL;
}

static void note_discarded(struct vs_qp *qp, enum vs_closing how, const struct vs_mark *at)
{
	struct vs_discarded discarded = { .at = *at, .how = how };

	VS_EACH_WQE(send, qp->sends.open)
		if (send->signaled && !discarded.sends++)
			discarded.send = send->at;
	discarded.receives = qp->receives.open.count;
	if (discarded.receives)
		discarded.receive = qp->receives.open.list->at;
	if (discarded.sends || discarded.receives)
		qp->discarded = discarded;
}

void vs_close_qp(struct vs_qp *qp, enum vs_closing how, const struct vs_mark *at)
{
	struct vs_connection *connection = qp->connection;

	at->process->leaving = at->process->leaving ?: at->time;
	if (how == VS_DESTROYED || how == VS_RESET)
		note_discarded(qp, how, at);
	qp->closed = *at;
	qp->closing = how;
	if (connection && !connection->closed.process) {
		connection->closed = *at;
		connection->closing = how;
	}
	if (how == VS_DESTROYED || how == VS_RESET)
		disconnect(qp, at->time);
	if (how == VS_DESTROYED)
		qp->destroyed = at->time;
}

void vs_break_qp(struct vs_qp *qp, const struct vs_mark *at, const char *call, const char *sign)
{
	struct vs_connection *connection = qp->connection;

	qp->state = IBV_QPS_ERR;
	if (!connection || connection->broke.process || connection->closed.process)
		return;
	connection->broke = *at;
	connection->broke_call = call;
	connection->broke_sign = sign;
}

void vs_note_fatal(const struct vs_qp *qp)
{
	if (qp->connection && !qp->connection->closed.process)
		qp->connection->is_fatal = true;
}

void vs_find_qp_in(struct vs_qp *qp, uint8_t state, const struct vs_mark *at)
{
	if (state == IBV_QPS_ERR || state == IBV_QPS_SQE)
		vs_break_qp(qp, at, vs_call_via(VS_EV_qp_state, qp->made_via),
			    vs_qp_state_name(state));
	qp->state = state;
}

static void find_peer(struct vs_connection *here)
{
	VS_EACH_QP_AT(qp, here->rtr.process->job, here->dest_qpn, &here->address) {
		struct vs_connection *there = qp->connection;

		if (!there || !there->has_attributes || there->dest_qpn != here->qp->qpn ||
		    !vs_reaches(&here->address, there->port) ||
		    !vs_reaches(&there->address, here->port))
			continue;
		if (there->peer) {
			there->former_peer = there->peer;
			here->received = there->peer->received;
			here->messages = there->received;
		}
		here->peer = there;
		there->peer = here;
		return;
	}
}

struct vs_connection *vs_connect_qp(struct vs_qp *qp, const struct vs_mark *at)
{
	struct vs_verbs_job *job = vs_verbs_job(at->process->job);
	struct vs_connection *connection = VS_NEW(struct vs_connection);

	*connection = (struct vs_connection){
		.number = job->connections.len,
		.qp = qp,
		.port = vs_port_of(qp),
		.rtr = *at,
		.via = qp->moved_via,
		.until = VS_NEVER,
	};
	if (qp->connection)
		qp->connection->until = at->time;
	qp->connection = connection;
	qp->disconnected.process = NULL;
	VS_PUSH(qp->connections, connection);
	VS_PUSH(job->connections, connection);
	return connection;
}

static void point_at_peer(struct vs_connection *connection, const struct vs_ev_qp_modify *modify)
{
	connection->has_attributes = true;
	connection->address = VS_ADDRESS_OF(modify);
	connection->dest_qpn = modify->dest_qp_num;
	connection->rq_psn = modify->rq_psn & VS_PSN_MASK;
	connection->pkey = connection->qp->pkey;
	connection->mtu = modify->path_mtu;
	connection->max_dest_rd_atomic = modify->max_dest_rd_atomic;
	find_peer(connection);
}

static void start_sending(struct vs_connection *connection, const struct vs_ev_qp_modify *modify,
			  const struct vs_mark *at)
{
	connection->rts = *at;
	connection->sq_psn = modify->sq_psn & VS_PSN_MASK;
	connection->max_rd_atomic = modify->max_rd_atomic;
	connection->timeout = modify->timeout;
	connection->retry_cnt = modify->retry_cnt;
	connection->rnr_retry = modify->rnr_retry;
}

static void set_state(struct vs_qp *qp, uint8_t state, const struct vs_mark *at)
{
	qp->state = state;
	qp->state_set = *at;
	if (state == IBV_QPS_RESET)
		vs_close_qp(qp, VS_RESET, at);
	else if (state == IBV_QPS_ERR)
		vs_close_qp(qp, VS_SET_TO_ERROR, at);
	else if (state != IBV_QPS_INIT && qp->type == IBV_QPT_UD && !qp->connection)
		vs_connect_qp(qp, at);
}

void vs_modify_qp(const struct vs_ev_qp_modify *modify, const struct vs_mark *at)
{
	struct vs_qp *qp = vs_map_get(&vs_verbs(at->process)->qps, VS_KEY(modify->qp));

	if (!qp || modify->error)
		return;
	qp->moved_via = modify->via;
	if (modify->mask & IBV_QP_PORT)
		qp->port = modify->port;
	if (modify->mask & (IBV_QP_PORT | IBV_QP_DEST_QPN))
		vs_list_port_of(qp);
	if (modify->mask & IBV_QP_PKEY_INDEX)
		qp->pkey = modify->pkey;
	if (modify->mask & IBV_QP_QKEY) {
		qp->qkey = modify->qkey;
		qp->qkey_set = *at;
	}
	if (modify->mask & IBV_QP_ACCESS_FLAGS) {
		qp->access = modify->access;
		qp->access_set = *at;
	}
	if (modify->mask & IBV_QP_STATE)
		set_state(qp, modify->state, at);
	if (modify->mask & IBV_QP_DEST_QPN)
		point_at_peer(vs_connect_qp(qp, at), modify);
	if (qp->connection && modify->mask & IBV_QP_SQ_PSN)
		start_sending(qp->connection, modify, at);
}

void vs_finish_qp(struct vs_qp *qp)
{
	if (!qp->connection)
		return;
	VS_EACH_WQE(send, qp->sends.open)
		vs_wqes_append(&qp->connection->stranded, send, SIZE_MAX);
	VS_EACH_WQE(receive, qp->receives.open)
		vs_wqes_append(&qp->connection->unfilled, receive, SIZE_MAX);
}

void vs_qp_free(void *value)
{
	struct vs_qp *qp = value;

	VS_EACH(connection, qp->connections) {
		vs_wqes_clear(&(*connection)->undelivered);
		vs_wqes_clear(&(*connection)->stranded);
		vs_wqes_clear(&(*connection)->unfilled);
		free(*connection);
	}
	vs_wqes_clear(&qp->sends.open);
	vs_wqes_clear(&qp->receives.open);
	vs_wqes_clear(&qp->inbox);
	vs_map_clear(&qp->routes, free);
	vs_map_clear(&qp->echoes, free);
	free(qp->connections.at);
	free(qp);
}
