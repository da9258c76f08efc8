/* Queue pairs and their connections, and which two connections are each other's ends. */
#include "replay/verbs.h"

#include <stdio.h>
#include <string.h>

const struct vs_port *vs_port_of(const struct vs_qp *qp)
{
	return qp->device ? vs_map_get(&qp->device->ports, VS_KEY(qp->port)) : NULL;
}

const struct vs_gid *vs_find_gid(const struct vs_port *port, const char *gid)
{
	VS_EACH(entry, port->gids)
		if (!strcmp(entry->text, gid))
			return entry;
	return NULL;
}

bool vs_reaches(const struct vs_address *address, const struct vs_port *port)
{
	if (!port)
		return true;
	if (port->link_layer != IBV_LINK_LAYER_ETHERNET &&
	    address->dlid >> (port->lmc & 7) != port->lid >> (port->lmc & 7))
		return false;
	return !address->is_global || !port->gids.len || vs_find_gid(port, address->dgid);
}

struct vs_address vs_make_address(uint16_t dlid, bool is_global, const char *dgid,
				  uint8_t sgid_index, const char *sgid)
{
	struct vs_address address = { .dlid = dlid,
				      .sgid_index = sgid_index,
				      .is_global = is_global };

	snprintf(address.dgid, sizeof(address.dgid), "%s", dgid ? dgid : "");
	snprintf(address.sgid, sizeof(address.sgid), "%s", sgid ? sgid : "");
	return address;
}

struct vs_qp *vs_qps_numbered(const struct vs_job *job, uint32_t qpn)
{
	return vs_map_get(&job->verbs->by_qpn, VS_KEY(qpn));
}

void vs_create_qp(const struct vs_ev_qp_create *create, const struct vs_mark *at)
{
	struct vs_verbs_process *verbs = at->process->verbs;
	struct vs_qp *qp;

	if (!create->qp || vs_map_get(&verbs->qps, VS_KEY(create->qp)))
		return;
	qp = VS_NEW(struct vs_qp);
	*qp = (struct vs_qp){
		.id = create->qp,
		.qpn = create->qpn,
		.send_cq = create->send_cq,
		.recv_cq = create->recv_cq,
		.srq = create->srq,
		.device = vs_map_get(&verbs->devices, VS_KEY(create->context)),
		.type = create->type,
		.signals_all = create->sq_sig_all,
		.created = *at,
		.destroyed = VS_NEVER,
	};
	qp->same_qpn = vs_map_put(&at->process->job->verbs->by_qpn, VS_KEY(qp->qpn), qp);
	vs_map_put(&verbs->qps, VS_KEY(qp->id), qp);
	vs_map_put(&verbs->qps_by_qpn, VS_KEY(qp->qpn, qp->send_cq), qp);
	vs_map_put(&verbs->qps_by_qpn, VS_KEY(qp->qpn, qp->recv_cq), qp);
}

static void disconnect(struct vs_qp *qp, int64_t time)
{
	vs_review_sends(qp);
	if (qp->connection)
		qp->connection->until = time;
	qp->connection = NULL;
	vs_wqes_clear(&qp->sends);
	vs_wqes_clear(&qp->receives);
	vs_wqes_clear(&qp->inbox);
}

void vs_destroy_qp(struct vs_qp *qp, int64_t time)
{
	disconnect(qp, time);
	qp->destroyed = time;
}

static void find_peer(struct vs_connection *here)
{
	for (struct vs_qp *qp = vs_qps_numbered(here->rtr.process->job, here->dest_qpn); qp;
	     qp = qp->same_qpn) {
		struct vs_connection *there = qp->connection;

		if (there && there->dest_qpn == here->qp->qpn &&
		    vs_reaches(&here->address, there->port) &&
		    vs_reaches(&there->address, here->port)) {
			here->peer = there;
			there->peer = here;
			return;
		}
	}
}

static void connect_qp(struct vs_qp *qp, const struct vs_ev_qp_modify *modify,
		       const struct vs_mark *at)
{
	struct vs_connection *connection = VS_NEW(struct vs_connection);

	*connection = (struct vs_connection){
		.qp = qp,
		.port = vs_port_of(qp),
		.rtr = *at,
		.until = VS_NEVER,
		.address = VS_ADDRESS_OF(modify),
		.dest_qpn = modify->dest_qp_num,
		.rq_psn = modify->rq_psn & VS_PSN_MASK,
		.pkey = qp->pkey,
		.mtu = modify->path_mtu,
		.max_dest_rd_atomic = modify->max_dest_rd_atomic,
	};
	if (qp->connection)
		qp->connection->until = at->time;
	qp->connection = connection;
	VS_PUSH(qp->connections, connection);
	VS_PUSH(at->process->job->verbs->connections, connection);
	find_peer(connection);
}

void vs_modify_qp(const struct vs_ev_qp_modify *modify, const struct vs_mark *at)
{
	struct vs_qp *qp = vs_map_get(&at->process->verbs->qps, VS_KEY(modify->qp));

	if (!qp || modify->error)
		return;
	if (modify->mask & IBV_QP_PORT)
		qp->port = modify->port;
	if (modify->mask & IBV_QP_PKEY_INDEX)
		qp->pkey = modify->pkey;
	if (modify->mask & IBV_QP_QKEY) {
		qp->qkey = modify->qkey;
		qp->qkey_set = *at;
	}
	if (modify->mask & IBV_QP_STATE)
		qp->state = modify->state;
	if (qp->state == IBV_QPS_RESET)
		disconnect(qp, at->time);
	if (modify->mask & IBV_QP_DEST_QPN)
		connect_qp(qp, modify, at);
	if (qp->connection && modify->mask & IBV_QP_SQ_PSN) {
		qp->connection->rts = *at;
		qp->connection->sq_psn = modify->sq_psn & VS_PSN_MASK;
		qp->connection->max_rd_atomic = modify->max_rd_atomic;
	}
}

void vs_qp_free(void *value)
{
	struct vs_qp *qp = value;

	disconnect(qp, 0);
	VS_EACH(connection, qp->connections) {
		vs_wqes_clear(&(*connection)->undelivered);
		free(*connection);
	}
	vs_map_clear(&qp->routes, free);
	free(qp->connections.at);
	free(qp);
}
