/* receiver-not-ready: a message for which no receive was posted, and never came to be. */
#include "analyzers/verbs/deliveries.h"
#include "analyzers/verbs/refused.h"

#include <errno.h>

#define RETRY_FOR_EVER 7

/* The message that found no receive, or NULL. */
static const struct vs_wqe *starved_message(const struct vs_transfer *transfer)
{
	const struct vs_connection *here = transfer->connection, *to = here->peer;
	struct vs_delivery delivery = { 0 };

	if (!to || !transfer->felt || transfer->is_late || here->qp->type != IBV_QPT_RC)
		return NULL;
	if (transfer->symptom == VS_NOT_READY)
		return transfer->send;
	if ((here->failed.at.process && transfer->symptom != VS_TIMED_OUT) ||
	    here->rtr.process->lost || to->rtr.process->lost ||
	    vs_receive_queue(to->qp)->is_partial)
		return NULL;
	if (to->closed.process && to->closed.time < transfer->send->at.time)
		return NULL;
	while (vs_next_delivery(to, &delivery)) {
		if (delivery.receive && delivery.receive->at.time < transfer->time)
			continue;
		for (const struct vs_wqe *send = transfer->send; send;
		     send = vs_next_suspect(transfer, send))
			if (send->number == delivery.message->number)
				return send;
		break;
	}
	return NULL;
}

/* Each process's first starved send. */
struct starved {
	const struct vs_wqe *message;
	const struct vs_process *receiver;
};

/*
 * A receiver that was already held up by a starved send of its own is a
 * victim, unless in a ring.
 */
static bool is_excused(const struct starved *starved, const struct vs_process *receiver,
		       const struct vs_wqe *message)
{
	const struct starved *own = &starved[receiver->number];

	if (!own->message || own->message->at.time > message->at.time)
		return false;
	for (size_t steps = receiver->job->processes.len; own->message && steps; steps--) {
		if (own->receiver == receiver)
			return false;
		own = &starved[own->receiver->number];
	}
	return true;
}

/* Retries without end are how a slow receiver is waited for, so the trace must show more. */
static bool is_hopeless(const struct vs_check *check, const struct vs_connection *to)
{
	const struct vs_rank *receiver = vs_rank_of(to->rtr.process);

	if (!vs_send_has_lasted(check->here, check->send) || vs_was_closed(check->here) ||
	    !vs_was_open(to, vs_deadline(check->here)))
		return false;
	if (vs_waits_on(to->rtr.process, to->qp->recv_cq))
		return true;
	if (!receiver || check->graph->state->job->live || vs_is_library_qp(to->qp))
		return false;
	return vs_is_held(vs_rank_of(check->here->rtr.process));
}

/* What kept the next receive from being posted: its own refusal, or that of its buffer's region. */
static const struct vs_refusal *refusal_before(const struct vs_connection *to,
					       const struct vs_queue *queue)
{
	const struct vs_map *refusals = &vs_verbs(to->rtr.process)->refusals;
	const struct vs_refusal *post =
		vs_map_get(refusals, VS_KEY(VS_EV_post_failed,
					    to->qp->srq ? to->qp->srq->id : to->qp->id, false));
	const struct vs_refusal *region = vs_map_get(refusals, VS_KEY(VS_EV_mr_reg, 0));

	/* A queue that was once filled to the brim and then never again has simply run dry. */
	if (post && !vs_is_overcome(post) && (post->error != ENOMEM || post->post.turned_away > 1))
		return post;
	if (!region || region->latest < queue->latest.at.time ||
	    !(region->as.mr_reg.access & IBV_ACCESS_LOCAL_WRITE))
		return NULL;
	/* Libraries try registrations that may fail, but before they make their QPs. */
	return region->latest > to->qp->created.time &&
			       region->at.is_nested == vs_is_library_qp(to->qp)
		       ? region
		       : NULL;
}

static struct vs_node *report(struct vs_check *check, const struct vs_connection *to,
			      const struct vs_wqe *message)
{
	const struct vs_qp *qp = to->qp;
	const struct vs_queue *queue = vs_receive_queue(to->qp);
	const struct vs_refusal *refusal = refusal_before(to, queue);
	struct vs_pool *pool = check->pool;
	struct vs_node *finding;

	if (refusal) {
		finding = vs_report_refusal(check->graph, refusal, check->transfer->time);
		vs_explain(finding, check);
		return finding;
	}
	finding = vs_add_omission(check->graph, qp->srq ? VS_SRQ_EMPTY : VS_RQ_EMPTY,
				  to->rtr.process, check->transfer->time);
	vs_excuse(finding, to->rtr.process);
	vs_blame_qp(finding, qp);
	if (queue->latest.at.process)
		vs_cite(finding, &queue->latest.at, qp->srq ? "ibv_post_srq_recv" : "ibv_post_recv",
			queue->latest.at.time > message->at.time
				? "its latest receive, posted after the message was"
				: vs_text(pool, "the last of its %s",
					  vs_counted(pool, (int64_t)queue->accepted, "receive")));
	else
		VS_CITE(finding, &to->rtr, "ibv_modify_qp",
			"QP 0x%x -> RTR, with no receive posted", qp->qpn);
	vs_explain(finding, check);
	VS_SAY(finding, "%s had no receive %s for a message from %s; it posted %s in all",
	       vs_qp_name(pool, qp), qp->srq ? "in its SRQ" : "posted",
	       (to->peer ? to->peer->rtr.process : message->at.process)->name,
	       vs_counted(pool, (int64_t)queue->accepted, "receive"));
	if (qp->srq)
		VS_SAY(finding, "%s, for %s", finding->summary,
		       vs_counted(pool, (int64_t)qp->srq->qps.len, "QP"));
	else if (message->ordinal && to->peer)
		VS_SAY(finding, "%s, and this is message %u", finding->summary, message->ordinal);
	finding->ruled_out = "a wrong QP number or address; a QP that was gone or not ready";
	finding->advice = queue->accepted
				  ? "post a new receive for each that completes, and let senders "
				    "send no more than there are receives"
				  : "post receives before the peer may send";
	return finding;
}

static void examine_reliable(struct vs_check *check, const struct starved *starved)
{
	const struct vs_connection *here = check->here;
	enum vs_symptom symptom = check->transfer->symptom;
	struct vs_node *finding;

	check->send = starved_message(check->transfer);
	if (!check->send)
		return;
	if ((symptom == VS_SILENT && !is_hopeless(check, here->peer)) ||
	    (symptom != VS_NOT_READY && is_excused(starved, here->peer->rtr.process, check->send)))
		return;
	finding = report(check, here->peer, check->send);
	vs_doubt(finding, symptom != VS_NOT_READY);
	if (here->has_attributes && here->rnr_retry != RETRY_FOR_EVER)
		finding->advice =
			vs_text(check->pool, "%s; the sender's rnr_retry is %u, and 7 would wait",
				finding->advice, here->rnr_retry);
}

/* An unreliable message is dropped without a word. MPI libraries send such messages again. */
static void examine_unreliable(struct vs_graph *graph, const struct vs_connection *to)
{
	const struct vs_wqe *message = &to->qp->unwelcome;
	struct vs_check check = vs_check_of(graph, to->peer ?: to);
	const struct vs_process *process = to->rtr.process;

	if (!message->at.process || to != to->qp->connection || vs_is_library_qp(to->qp) ||
	    vs_has_gaps(process) || !vs_waits_on(process, to->qp->recv_cq))
		return;
	check.send = to->peer ? message : NULL;
	vs_cite(report(&check, to, message), &message->at, "ibv_post_send", "a datagram, dropped");
}

static void conclude(void *notes, const struct vs_state *state, struct vs_graph *graph)
{
	struct starved *starved = vs_alloc(state->job->processes.len, sizeof(*starved));

	VS_EACH_CHECK(check, graph) {
		const struct vs_wqe *message = starved_message(check.transfer);
		struct starved *own = &starved[check.here->rtr.process->number];

		if (message && (!own->message || message->at.time < own->message->at.time))
			*own = (struct starved){ message, check.there->rtr.process };
	}
	VS_EACH_CHECK(check, graph)
		examine_reliable(&check, starved);
	VS_EACH(connection, vs_verbs_job(state->job)->connections)
		examine_unreliable(graph, *connection);
	free(starved);
}

const struct vs_analyzer vs_receives_analyzer = { .conclude = conclude };
