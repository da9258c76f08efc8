/*
 * qp-misconnected, for UD. A datagram that nobody takes is dropped without a word at either end, so
 * it counts where the job is in trouble and a rank that should have had it has had none.
 */
#include "analyzers/verbs/transfers.h"

#define MULTICAST_QPN 0xffffffU
#define LAST_SPECIAL_QPN 1

struct sending {
	const struct vs_qp *qp;
	const struct vs_route *route;
};

static bool was_there(const struct vs_qp *qp, const struct sending *sending)
{
	return qp->type == IBV_QPT_UD && qp->destroyed > sending->route->first.at.time;
}

static void report(struct vs_graph *graph, const struct sending *sending, const struct vs_qp *meant,
		   enum vs_kind kind, const char *used, const char *right)
{
	const struct vs_wqe *send = &sending->route->first;
	struct vs_node *finding = vs_add_fault(graph, kind, send->at.time);

	vs_blame_qp(finding, sending->qp);
	VS_CITE(finding, &send->at, "ibv_post_send", "%s, to %s",
		vs_send_text(&graph->pool, sending->qp, send), used);
	VS_CITE(finding, meant->qkey_set.process ? &meant->qkey_set : &meant->created,
		"ibv_modify_qp", "QP 0x%x, Q_Key 0x%x", meant->qpn, meant->qkey);
	VS_SAY(finding, "%s sent datagrams to %s, but the UD QP of %s %s", send->at.process->name,
	       used, meant->created.process->name, right);
	finding->is_unfelt = true;
	vs_explain_wait(finding, meant->created.process);
	vs_explain_wait(finding, send->at.process);
	vs_link(finding, vs_end_node(graph, meant->created.process), VS_GUESS,
		"it never got the datagrams");
	vs_link(finding, vs_end_node(graph, send->at.process), VS_GUESS, "it never got an answer");
	finding->advice = "check how the address, QP number and Q_Key are exchanged; a datagram "
			  "with a wrong one is dropped without an error";
	vs_doubt(finding, sending->route->qpn != meant->qpn ||
				  !vs_reaches(&sending->route->address, vs_port_of(meant)));
}

/* A UD QP of a stuck rank that has received nothing, with the route's number or at its address. */
static const struct vs_qp *starved_qp(const struct vs_state *state, const struct sending *sending)
{
	VS_EACH(rank, state->ranks) {
		VS_EACH_QP(qp, rank->process)
			if (qp != sending->qp && was_there(qp, sending) && !qp->received &&
			    !qp->inbox.count && !vs_has_gaps(rank->process) &&
			    (rank->stuck || rank->status == VS_DIED) &&
			    (qp->qpn == sending->route->qpn ||
			     vs_reaches(&sending->route->address, vs_port_of(qp))))
				return qp;
	}
	return NULL;
}

static void examine(const struct sending *sending, struct vs_graph *graph)
{
	const struct vs_route *route = sending->route;
	struct vs_pool *pool = &graph->pool;
	const struct vs_qp *meant;

	for (meant = vs_qps_numbered(graph->state->job, route->qpn); meant;
	     meant = meant->same_qpn) {
		if (!vs_reaches(&route->address, vs_port_of(meant)))
			continue;
		/* A QP that was gone or not yet ready was named rightly all the same. */
		if (was_there(meant, sending) && meant->qkey != route->qkey &&
		    meant->qkey_set.process && meant->qkey_set.time < route->first.at.time)
			report(graph, sending, meant, VS_WRONG_QKEY,
			       vs_text(pool, "QP 0x%x with Q_Key 0x%x", route->qpn, route->qkey),
			       vs_text(pool, "has Q_Key 0x%x", meant->qkey));
		return;
	}
	meant = starved_qp(graph->state, sending);
	if (meant && meant->qpn == route->qpn)
		report(graph, sending, meant, VS_WRONG_ADDRESS,
		       vs_address_text(pool, &route->address), "is on another port");
	else if (meant)
		report(graph, sending, meant, VS_WRONG_QPN, vs_text(pool, "QP 0x%x", route->qpn),
		       vs_text(pool, "is 0x%x", meant->qpn));
}

static void conclude(void *notes, const struct vs_state *state, struct vs_graph *graph)
{
	if (!state->is_troubled)
		return;
	VS_EACH(rank, state->ranks) {
		VS_EACH_QP(qp, rank->process) {
			VS_EACH_VALUE(struct vs_route, route, qp->routes)
				if (route->qpn != MULTICAST_QPN && route->qpn > LAST_SPECIAL_QPN)
					examine(&(struct sending){ qp, route }, graph);
		}
	}
}

const struct vs_analyzer vs_datagrams_analyzer = { .conclude = conclude };
