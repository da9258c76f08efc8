/*
 * qp-misconnected, for UD. A datagram that nobody takes is dropped without a word at either end, so
 * it counts where the job is in trouble and a rank that should have had it has had none.
 */
#include "analyzers/verbs/transfers.h"

#define MULTICAST_QPN 0xffffffU
#define LAST_SPECIAL_QPN 1

static bool was_there(const struct vs_qp *qp, const struct vs_route *route)
{
	return qp->type == IBV_QPT_UD && qp->destroyed > route->first.at.time;
}

/* The QP that the route should have led to, if it did not; or NULL. */
static const struct vs_qp *missed_qp(const struct vs_state *state, const struct vs_qp *from,
				     const struct vs_route *route)
{
	/* A QP that was gone or not yet ready was named rightly all the same. */
	VS_EACH_QP_AT(qp, state->job, route->qpn, &route->address)
		if (vs_reaches(&route->address, vs_port_of(qp)))
			return was_there(qp, route) && qp->qkey != route->qkey &&
					       vs_is_before(&qp->qkey_set, route->first.at.time)
				       ? qp
				       : NULL;
	VS_EACH(rank, state->ranks) {
		VS_EACH_QP(qp, rank->process)
			if (qp != from && was_there(qp, route) && !qp->received &&
			    !qp->inbox.count && !vs_is_out_of_view(qp->recv_cq) &&
			    !vs_has_gaps(rank->process) &&
			    (rank->stuck || rank->status == VS_DIED) &&
			    (qp->qpn == route->qpn || vs_reaches(&route->address, vs_port_of(qp))))
				return qp;
	}
	return NULL;
}

static void report(struct vs_graph *graph, const struct vs_qp *from, const struct vs_route *route,
		   const struct vs_qp *meant)
{
	enum vs_kind kind = meant->qpn != route->qpn			     ? VS_WRONG_QPN
			    : vs_reaches(&route->address, vs_port_of(meant)) ? VS_WRONG_QKEY
									     : VS_WRONG_ADDRESS;
	const struct vs_process *sender = route->first.at.process,
				*receiver = meant->created.process;
	struct vs_node *finding = vs_add_fault(graph, kind, route->first.at.time);
	struct vs_pool *pool = finding->pool;
	const char *used = vs_text(pool, "QP 0x%x", route->qpn);
	const char *right = vs_text(pool, "is 0x%x", meant->qpn);

	if (kind == VS_WRONG_QKEY) {
		used = vs_text(pool, "%s with Q_Key 0x%x", used, route->qkey);
		right = vs_text(pool, "has Q_Key 0x%x", meant->qkey);
	} else if (kind == VS_WRONG_ADDRESS) {
		used = vs_address_text(pool, &route->address);
		right = "is on another port";
	}
	vs_blame_qp(finding, from);
	VS_CITE(finding, &route->first.at, "ibv_post_send", "%s, to %s",
		vs_send_text(pool, from, &route->first), used);
	VS_CITE(finding, meant->qkey_set.process ? &meant->qkey_set : &meant->created,
		vs_moved_by(meant), "QP 0x%x, Q_Key 0x%x", meant->qpn, meant->qkey);
	VS_SAY(finding, "%s sent datagrams to %s, but the UD QP of %s %s", sender->name, used,
	       receiver->name, right);
	finding->is_unfelt = true;
	vs_explain_wait(finding, receiver);
	vs_explain_wait(finding, sender);
	vs_link(finding, vs_end_node(receiver), VS_GUESS, "it never got the datagrams");
	vs_link(finding, vs_end_node(sender), VS_GUESS, "it never got an answer");
	finding->advice = "check how the address, QP number and Q_Key are exchanged; a datagram "
			  "with a wrong one is dropped without an error";
	vs_doubt(finding, kind != VS_WRONG_QKEY);
}

static void each_rank(struct vs_graph *graph, const struct vs_rank *rank)
{
	if (!graph->state->is_troubled)
		return;
	VS_EACH_QP(qp, rank->process) {
		VS_EACH_VALUE(struct vs_route, route, qp->routes) {
			bool is_plain =
				route->qpn != MULTICAST_QPN && route->qpn > LAST_SPECIAL_QPN;
			const struct vs_qp *meant =
				is_plain ? missed_qp(graph->state, qp, route) : NULL;

			if (meant)
				report(graph, qp, route, meant);
		}
	}
}

const struct vs_analyzer vs_datagrams_analyzer = { .each_rank = each_rank };
