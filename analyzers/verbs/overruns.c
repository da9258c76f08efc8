/* cq-overrun. Few programs read its event, so it is also worked out from the posts. */
#include "analyzers/verbs/deliveries.h"

#include <inttypes.h>

/* The first of its QPs to enter the error state with no error of its own, or NULL. */
static const struct vs_connection *broken_user(const struct vs_cq *cq)
{
	VS_EACH(qp, cq->qps) {
		VS_EACH(each, (*qp)->connections)
			if ((*each)->broke.process && !(*each)->failed.at.process &&
			    !((*each)->peer && (*each)->peer->closed.process))
				return *each;
	}
	return NULL;
}

/* Whether one of its QPs stopped answering once the CQ had given up as much as it holds. */
static bool fell_silent(const struct vs_cq *cq)
{
	VS_EACH(qp, cq->qps) {
		VS_EACH(each, (*qp)->connections) {
			const struct vs_transfer *transfer = vs_transfer_of((*each)->peer ?: *each);

			if ((*qp)->recv_cq == cq && transfer->symptom == VS_TIMED_OUT &&
			    transfer->time > cq->overfull.time && cq->polled_since == cq->size &&
			    (*each)->peer && (*each)->peer->undelivered.count)
				return true;
		}
	}
	return false;
}

static void link_users(struct vs_node *finding, const struct vs_process *process,
		       const struct vs_cq *cq)
{
	struct vs_graph *graph = finding->graph;

	VS_EACH(qp, cq->qps)
		if (vs_last_connection(*qp))
			vs_link(finding, vs_connection_node(graph, vs_last_connection(*qp)),
				VS_ACCOUNT, "it breaks every QP that uses the CQ");
	if (cq->overrun.process || cq->poll_failed.process)
		vs_link(finding, vs_error_node(graph, process), VS_FACT, "the device reported it");
	if (vs_waits_on(process, cq))
		vs_explain_wait(finding, process);
}

static void report(const struct vs_process *process, const struct vs_cq *cq, struct vs_graph *graph)
{
	const struct vs_connection *broken = broken_user(cq);
	const struct vs_mark *first = cq->overfull.process ? &cq->overfull : &cq->overrun;
	struct vs_node *finding = vs_add_fault(graph, VS_CQ_OVERRUN, first->time);

	if (cq->qps.len)
		vs_blame_qp(finding, cq->qps.at[0]);
	else
		vs_blame(finding, process);
	VS_CITE(finding, &cq->created, "ibv_create_cq", "cqe %u", cq->size);
	vs_cite(finding, &cq->overfull, "ibv_post_send", "its completion is one too many");
	vs_cite(finding, &cq->overrun, "async event", "IBV_EVENT_CQ_ERR");
	vs_cite(finding, &cq->poll_failed, "ibv_poll_cq", "failed");
	if (broken)
		VS_CITE(finding, &broken->broke, broken->broke_call, "%s on QP 0x%x",
			broken->broke_sign, broken->qp->qpn);
	VS_SAY(finding, "a CQ of %s holds %u entries, and %s", process->name, cq->size,
	       cq->overfull.process
		       ? vs_text(&graph->pool,
				 "%" PRIu64 " were due at once; %" PRIu64 " were polled after that",
				 cq->most_due, cq->polled_since)
		       : "the device had more for it");
	finding->advice = "make the CQ as large as all the queues that complete on it together, or "
			  "poll it before posting more";
	vs_doubt(finding, !cq->overrun.process && !cq->poll_failed.process);
	link_users(finding, process, cq);
}

static bool has_overrun(const struct vs_state *state, const struct vs_process *process,
			const struct vs_cq *cq)
{
	if (cq->overrun.process)
		return true;
	if (!cq->overfull.process || !state->is_troubled)
		return false;
	if (cq->poll_failed.process || fell_silent(cq))
		return true;
	if (vs_unpolled(cq).count + cq->polled_since <= cq->size)
		return false;
	/* A CQ that is not polled may well hold what is due, if its QPs have stayed up. */
	return broken_user(cq) || (vs_unpolled(cq).count && vs_waits_on(process, cq) &&
				   (cq->polling.at.process || cq->armed_empty));
}

static void conclude(void *notes, const struct vs_state *state, struct vs_graph *graph)
{
	VS_EACH(rank, state->ranks) {
		VS_EACH_VALUE(struct vs_cq, cq, vs_verbs(rank->process)->cqs)
			if (!(state->all_finalized && cq->created.is_nested) &&
			    has_overrun(state, rank->process, cq))
				report(rank->process, cq, graph);
	}
}

const struct vs_analyzer vs_overruns_analyzer = { .conclude = conclude };
