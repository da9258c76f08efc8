/* cq-overrun. Few programs read its event, so it is also worked out from the posts. */
#include "analyzers/verbs/deliveries.h"

#include <inttypes.h>

/* The first of its QPs to enter the error state with no error of its own, or NULL. */
static const struct vs_connection *broken_user(const struct vs_cq *cq)
{
	VS_EACH(qp, cq->qps) {
		VS_EACH(end, (*qp)->connections)
			if ((*end)->broke.process && !(*end)->failed.at.process &&
			    !((*end)->peer && (*end)->peer->closed.process))
				return *end;
	}
	return NULL;
}

/* Whether one of its QPs stopped answering once the CQ had given up as much as it holds. */
static bool fell_silent(const struct vs_cq *cq)
{
	VS_EACH(qp, cq->qps) {
		VS_EACH(end, (*qp)->connections) {
			const struct vs_connection *from = (*end)->peer;

			if ((*qp)->recv_cq == cq && from && from->undelivered.count &&
			    vs_transfer_of(from)->symptom == VS_TIMED_OUT &&
			    vs_transfer_of(from)->time > cq->overfull.time)
				return cq->polled_since == cq->size;
		}
	}
	return false;
}

static void report(struct vs_graph *graph, const struct vs_process *process, const struct vs_cq *cq)
{
	struct vs_node *finding = vs_add_fault(
		graph, VS_CQ_OVERRUN, (cq->overfull.process ? cq->overfull : cq->overrun).time);
	bool is_told = cq->overrun.process || cq->poll_failed.process;

	vs_blame(finding, process);
	if (cq->qps.len)
		vs_blame_qp(finding, cq->qps.at[0]);
	VS_CITE(finding, &cq->created, cq->made_by, "cqe %u", cq->size);
	vs_cite(finding, &cq->overfull, "ibv_post_send", "its completion is one too many");
	vs_cite(finding, &cq->overrun, "async event", "IBV_EVENT_CQ_ERR");
	vs_cite(finding, &cq->poll_failed, "ibv_poll_cq", "failed");
	if (broken_user(cq))
		vs_cite_errors(finding, broken_user(cq));
	VS_SAY(finding, "a CQ of %s holds %u entries, and ", process->name, cq->size);
	if (cq->overfull.process)
		VS_SAY_MORE(finding,
			    "%" PRIu64 " were due at once; %" PRIu64 " were polled after that",
			    cq->most_due, cq->polled_since);
	else
		VS_SAY_MORE(finding, "the device had more for it");
	finding->advice = "make the CQ as large as all the queues that complete on it together, or "
			  "poll it before posting more";
	vs_doubt(finding, !is_told);
	VS_EACH(qp, cq->qps)
		vs_link(finding, vs_connection_node(graph, vs_last_connection(*qp)), VS_ACCOUNT,
			"it breaks every QP that uses the CQ");
	if (is_told)
		vs_link(finding, vs_error_node(graph, process), VS_FACT, "the device reported it");
	if (vs_waits_on(process, cq))
		vs_explain_wait(finding, process);
}

static bool shows_overrun(const struct vs_process *process, const struct vs_cq *cq)
{
	uint64_t due = vs_unpolled(cq).count;

	if (vs_is_out_of_view(cq) && cq->is_direct)
		return false;
	if (cq->poll_failed.process || fell_silent(cq))
		return true;
	/* A CQ that is not polled may well hold what is due, if its QPs have stayed up. */
	return due + cq->polled_since > cq->size &&
	       (broken_user(cq) ||
		(due && vs_waits_on(process, cq) && (cq->polling.at.process || cq->armed_empty)));
}

static void each_rank(struct vs_graph *graph, const struct vs_rank *rank)
{
	VS_EACH_VALUE(struct vs_cq, cq, vs_verbs(rank->process)->cqs)
		if (!(graph->state->all_finalized && cq->created.is_nested) &&
		    (cq->overrun.process || (cq->overfull.process && graph->state->is_troubled &&
					     shows_overrun(rank->process, cq))))
			report(graph, rank->process, cq);
}

const struct vs_analyzer vs_overruns_analyzer = { .each_rank = each_rank };
