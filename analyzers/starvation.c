/* receiver-not-ready: a message for which no receive was posted, and never came to be. */
#include "analyzers/analyzer.h"
#include "analyzers/landings.h"
#include "analyzers/refused.h"
#include "replay/describe.h"

#include <errno.h>

#define RETRY_FOR_EVER 7

/* The message that found no receive, or NULL. */
static const struct vs_wqe *starved_message(const struct vs_harm *harm)
{
	const struct vs_connection *here = harm->connection, *to = here->peer;
	struct vs_landing landing = { 0 };

	if (!to || !harm->felt || here->qp->type != IBV_QPT_RC)
		return NULL;
	if (harm->symptom == VS_NOT_READY)
		return harm->send;
	if ((here->failed.at.process && harm->symptom != VS_TIMED_OUT) || here->rtr.process->lost ||
	    to->rtr.process->lost || vs_receive_queue(to->qp)->is_partial)
		return NULL;
	while (vs_next_landing(to, &landing)) {
		if (landing.receive && landing.receive->at.time < harm->time)
			continue;
		for (const struct vs_wqe *send = harm->send; send;
		     send = vs_next_suspect(harm, send))
			if (send->number == landing.message->number)
				return send;
		break;
	}
	return NULL;
}

/* Of those that nothing else explains, each process's first starved send. */
struct hunger {
	const struct vs_wqe *message;
	const struct vs_process *receiver;
};

/*
 * A receiver that was already held up by a starved send of its own is a
 * victim, unless in a ring.
 */
static bool is_excused(const struct hunger *hungers, const struct vs_process *receiver,
		       const struct vs_wqe *message)
{
	const struct hunger *own = &hungers[receiver->number];

	if (!own->message || own->message->at.time > message->at.time)
		return false;
	for (size_t steps = receiver->job->processes.len; own->message && steps; steps--) {
		if (own->receiver == receiver)
			return false;
		own = &hungers[own->receiver->number];
	}
	return true;
}

/* Retries without end are how a slow receiver is waited for, so the trace must show more. */
static bool is_hopeless(const struct vs_inquiry *inquiry, const struct vs_connection *to)
{
	const struct vs_scene *scene = inquiry->scene;
	const struct vs_connection *here = inquiry->harm->connection;
	const struct vs_actor *receiver = vs_actor_of(scene, to->rtr.process);

	if (!vs_has_lasted(scene, inquiry->send->at.time) || vs_was_closed(scene, here) ||
	    !vs_was_open(scene, to, scene->despair))
		return false;
	if (vs_waits_on(scene, to->rtr.process, to->qp->recv_cq))
		return true;
	if (!receiver || scene->job->live || to->rtr.process->mpi->init.process)
		return false;
	return vs_is_held(vs_actor_of(scene, here->rtr.process));
}

static struct vs_finding *report(struct vs_inquiry *inquiry, const struct vs_connection *to,
				 const struct vs_wqe *message)
{
	const struct vs_qp *qp = to->qp;
	const struct vs_queue *queue = vs_receive_queue(to->qp);
	const struct vs_refusal *refusal =
		vs_map_get(&to->rtr.process->verbs->refusals,
			   VS_KEY(VS_EV_post_failed, qp->srq ? qp->srq->id : qp->id, false));
	struct vs_pool *pool = inquiry->pool;
	struct vs_finding *finding;

	/* A queue that was once filled to the brim and then never again has simply run dry. */
	if (refusal && !vs_is_overcome(refusal) &&
	    (refusal->error != ENOMEM || refusal->post.turned_away > 1)) {
		finding = vs_report_refusal(inquiry->scene, inquiry->verdict, refusal,
					    inquiry->harm->time);
		vs_explain(finding, inquiry);
		return finding;
	}
	finding = vs_find_lapse(inquiry->scene, inquiry->verdict, "receiver-not-ready",
				qp->srq ? "srq" : "rq", inquiry->harm->time);
	vs_blame_qp(finding, qp);
	if (queue->latest.at.process)
		vs_cite(finding, &queue->latest.at, qp->srq ? "ibv_post_srq_recv" : "ibv_post_recv",
			queue->latest.at.time > message->at.time
				? "its latest receive, posted after the message was"
				: vs_text(pool, "the last of its %s",
					  vs_counted(pool, (int64_t)queue->accepted, "receive")));
	else
		vs_cite(finding, &to->rtr, "ibv_modify_qp",
			vs_text(pool, "QP 0x%x -> RTR, with no receive posted", qp->qpn));
	vs_explain(finding, inquiry);
	finding->summary = vs_text(
		pool, "%s had no receive %s for a message from %s; it posted %s in all",
		vs_qp_name(pool, qp), qp->srq ? "in its SRQ" : "posted",
		vs_process_name(pool, to->peer ? to->peer->rtr.process : message->at.process),
		vs_counted(pool, (int64_t)queue->accepted, "receive"));
	if (qp->srq)
		finding->summary = vs_text(pool, "%s, for %s", finding->summary,
					   vs_counted(pool, (int64_t)qp->srq->qps.len, "QP"));
	else if (message->ordinal && to->peer)
		finding->summary = vs_text(pool, "%s, and this is message %u", finding->summary,
					   message->ordinal);
	finding->ruled_out = "a wrong QP number or address; a QP that was gone or not ready";
	finding->advice = queue->accepted
				  ? "post a new receive for each that completes, and let senders "
				    "send no more than there are receives"
				  : "post receives before the peer may send";
	return finding;
}

static void examine_reliable(struct vs_inquiry *inquiry, const struct hunger *hungers)
{
	const struct vs_connection *here = inquiry->harm->connection;
	enum vs_symptom symptom = inquiry->harm->symptom;
	struct vs_finding *finding;

	inquiry->send = starved_message(inquiry->harm);
	if (!inquiry->send)
		return;
	inquiry->harm->explained = true;
	if ((symptom == VS_SILENT && !is_hopeless(inquiry, here->peer)) ||
	    (symptom != VS_NOT_READY &&
	     is_excused(hungers, here->peer->rtr.process, inquiry->send)))
		return;
	finding = report(inquiry, here->peer, inquiry->send);
	vs_doubt(finding, symptom != VS_NOT_READY);
	if (here->has_attributes && here->rnr_retry != RETRY_FOR_EVER)
		finding->advice =
			vs_text(inquiry->pool, "%s; the sender's rnr_retry is %u, and 7 would wait",
				finding->advice, here->rnr_retry);
}

/* An unreliable message is dropped without a word. MPI libraries send such messages again. */
static void examine_unreliable(const struct vs_scene *scene, struct vs_verdict *verdict,
			       const struct vs_connection *to)
{
	const struct vs_wqe *message = &to->qp->unwelcome;
	struct vs_inquiry inquiry = { scene, verdict, &verdict->pool, vs_inbound_harm(scene, to),
				      to->peer ? message : NULL };
	const struct vs_process *process = to->rtr.process;

	if (!message->at.process || to != to->qp->connection || inquiry.harm->explained ||
	    process->mpi->init.process || vs_has_gaps(process) ||
	    !vs_waits_on(scene, process, to->qp->recv_cq))
		return;
	vs_cite(report(&inquiry, to, message), &message->at, "ibv_post_send",
		"a datagram, dropped");
}

static void conclude(void *state, const struct vs_scene *scene, struct vs_verdict *verdict)
{
	struct hunger *hungers = vs_alloc(scene->job->processes.len, sizeof(*hungers));

	VS_EACH_INQUIRY(inquiry, scene, verdict) {
		const struct vs_connection *here = inquiry.harm->connection;
		const struct vs_wqe *message = starved_message(inquiry.harm);
		struct hunger *own = &hungers[here->rtr.process->number];

		if (message && (!own->message || message->at.time < own->message->at.time))
			*own = (struct hunger){ message, here->peer->rtr.process };
	}
	VS_EACH_INQUIRY(inquiry, scene, verdict)
		examine_reliable(&inquiry, hungers);
	VS_EACH(connection, scene->job->verbs->connections)
		examine_unreliable(scene, verdict, *connection);
	free(hungers);
}

const struct vs_analyzer vs_starvation_analyzer = { .conclude = conclude };
