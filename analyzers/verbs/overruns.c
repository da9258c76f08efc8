/* cq-overrun. Few programs read its event, so it is also worked out from the posts. */
#include "analyzers/core/analyzer.h"
#include "analyzers/verbs/deliveries.h"

#include <inttypes.h>

/* The first of its QPs to enter the error state with no error of its own, or NULL. */
static const struct vs_connection *broken_user(const struct vs_state *state, const struct vs_cq *cq)
{
	VS_EACH(qp, cq->qps) {
		VS_EACH(each, (*qp)->connections)
			if ((*each)->broke.process && !(*each)->failed.at.process &&
			    !vs_transfer_of(state, *each)->explained &&
			    !((*each)->peer && (*each)->peer->closed.process))
				return *each;
	}
	return NULL;
}

/* Whether one of its QPs stopped answering once the CQ had given up as much as it holds. */
static bool fell_silent(const struct vs_state *state, const struct vs_cq *cq)
{
	VS_EACH(qp, cq->qps) {
		VS_EACH(each, (*qp)->connections) {
			const struct vs_transfer *transfer = vs_inbound_transfer(state, *each);

			if ((*qp)->recv_cq == cq && transfer->symptom == VS_TIMED_OUT &&
			    !transfer->explained && transfer->time > cq->overfull.time &&
			    cq->polled_since == cq->size && (*each)->peer &&
			    (*each)->peer->undelivered.count)
				return true;
		}
	}
	return false;
}

static void explain_users(const struct vs_state *state, const struct vs_cq *cq)
{
	VS_EACH(qp, cq->qps) {
		const struct vs_connection *connection =
			(*qp)->connection ?: vs_open_connection(state, *qp);

		if (!connection)
			continue;
		vs_transfer_of(state, connection)->explained = true;
		vs_inbound_transfer(state, connection)->explained = true;
	}
}

static void report(const struct vs_state *state, const struct vs_process *process,
		   const struct vs_cq *cq, struct vs_verdict *verdict)
{
	const struct vs_connection *broken = broken_user(state, cq);
	const struct vs_mark *first = cq->overfull.process ? &cq->overfull : &cq->overrun;
	struct vs_finding *finding = vs_find(verdict, "cq-overrun", NULL, VS_MISTAKE, first->time);
	struct vs_pool *pool = &verdict->pool;

	if (cq->qps.len)
		vs_blame_qp(finding, cq->qps.at[0]);
	else
		vs_blame(finding, process);
	vs_cite(finding, &cq->created, "ibv_create_cq", vs_text(pool, "cqe %u", cq->size));
	vs_cite(finding, &cq->overfull, "ibv_post_send", "its completion is one too many");
	vs_cite(finding, &cq->overrun, "async event", "IBV_EVENT_CQ_ERR");
	vs_cite(finding, &cq->poll_failed, "ibv_poll_cq", "failed");
	if (broken)
		vs_cite(finding, &broken->broke, broken->broke_call,
			vs_text(pool, "%s on QP 0x%x", broken->broke_sign, broken->qp->qpn));
	finding->summary =
		vs_text(pool, "a CQ of %s holds %u entries, and %s", vs_process_name(pool, process),
			cq->size,
			cq->overfull.process ? vs_text(pool,
						       "%" PRIu64 " were due at once; %" PRIu64
						       " were polled after that",
						       cq->most_due, cq->polled_since)
					     : "the device had more for it");
	finding->advice = "make the CQ as large as all the queues that complete on it together, or "
			  "poll it before posting more";
	vs_doubt(finding, !cq->overrun.process && !cq->poll_failed.process);
	explain_users(state, cq);
}

static bool has_overrun(const struct vs_state *state, const struct vs_process *process,
			const struct vs_cq *cq)
{
	if (cq->overrun.process)
		return true;
	if (!cq->overfull.process || !vs_is_troubled(state))
		return false;
	if (cq->poll_failed.process || fell_silent(state, cq))
		return true;
	if (vs_unpolled(state, cq).count + cq->polled_since <= cq->size)
		return false;
	/* A CQ that is not polled may well hold what is due, if its QPs have stayed up. */
	return broken_user(state, cq) ||
	       (vs_unpolled(state, cq).count && vs_waits_on(state, process, cq) &&
		(cq->polling.at.process || cq->armed_empty));
}

static void conclude(void *notes, const struct vs_state *state, struct vs_verdict *verdict)
{
	VS_EACH(rank, state->ranks) {
		VS_EACH_VALUE(struct vs_cq, cq, rank->process->verbs->cqs)
			if (!state->all_finalized && has_overrun(state, rank->process, cq))
				report(state, rank->process, cq, verdict);
	}
}

const struct vs_analyzer vs_overruns_analyzer = { .conclude = conclude };
