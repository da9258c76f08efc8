/* What verbs tell of the order of events on different hosts. */
#include "replay/model/order.h"

#include "replay/layers/verbs/layer.h"

#include <string.h>

/* QP numbers repeat from host to host, so an end is known by its address too. */
static uint64_t end_key(const struct vs_address *address, const char *gid, uint16_t lid,
			uint32_t qpn)
{
	return (address->is_global ? vs_digest(gid, strlen(gid)) : (uint64_t)lid << 32) + qpn;
}

static void note_transfer(const struct vs_qp *qp, enum vs_role role, const struct vs_mark *at)
{
	const struct vs_connection *connection = qp ? qp->connection : NULL;
	uint64_t here, there;

	if (!connection || !connection->has_attributes || !connection->port ||
	    vs_has_gaps(at->process) || qp->connections.len > 1 || qp->posts_unseen)
		return;
	here = end_key(&connection->address, connection->address.sgid, connection->port->lid,
		       qp->qpn);
	there = end_key(&connection->address, connection->address.dgid, connection->address.dlid,
			connection->dest_qpn);
	vs_add_half(role == VS_IS_CAUSE ? VS_KEY((uint64_t)connection->sq_psn << 8 | VS_LAYER_verbs,
						 here, there, connection->messages)
					: VS_KEY((uint64_t)connection->rq_psn << 8 | VS_LAYER_verbs,
						 there, here, connection->received),
		    role, at->process, at->time);
}

static bool is_receive(const struct vs_event *event)
{
	return event->id == VS_EV_completion && !event->as.completion.status &&
	       event->as.completion.opcode & IBV_WC_RECV;
}

void vs_verbs_order_event(const struct vs_job *job, const struct vs_event *event)
{
	const struct vs_qp *qp = vs_joined_qp(job);

	if (event->id == VS_EV_post_send && qp && vs_takes_a_receive(&qp->sends.latest))
		note_transfer(qp, VS_IS_CAUSE, &job->joined.at);
	else if (is_receive(event))
		note_transfer(qp, VS_IS_EFFECT, &job->joined.at);
}

static const struct vs_process *sender_of(const struct vs_process *process,
					  const struct vs_ev_completion *completion)
{
	const struct vs_qp *qp =
		vs_map_get(&vs_verbs(process)->qps_by_qpn, VS_KEY(completion->qpn, completion->cq));

	if (!qp || !qp->connection)
		return NULL;
	if (qp->connection->peer)
		return qp->connection->peer->undelivered.count ||
				       qp->connection->peer->qp->posts_unseen
			       ? NULL
			       : qp->connection->peer->rtr.process;
	VS_EACH_WQE(datagram, qp->inbox)
		if (datagram->ordinal == completion->src_qp)
			return NULL;
	for (const struct vs_qp *from = vs_qps_numbered(process->job, completion->src_qp);
	     qp->type == IBV_QPT_UD && from; from = from->same_qpn)
		if (from->type == IBV_QPT_UD && !from->posts_unseen &&
		    vs_may_be_apart(process, from->created.process))
			return from->created.process;
	return NULL;
}

const struct vs_process *vs_verbs_awaited_sender(const struct vs_process *process,
						 const struct vs_event *event)
{
	return is_receive(event) ? sender_of(process, &event->as.completion) : NULL;
}
