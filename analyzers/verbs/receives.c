/* receiver-not-ready: a message for which no receive was posted, and never came to be. */
#include "analyzers/verbs/deliveries.h"
#include "analyzers/verbs/refused.h"
#include "base/digraph.h"

#include <errno.h>

#define RETRY_FOR_EVER 7

/* Makes the suspect the message that found no receive, if there is one. */
static bool find_starved(struct vs_check *check)
{
	const struct vs_transfer *transfer = check->transfer;
	const struct vs_connection *to = check->there;
	struct vs_delivery next = { 0 };

	if (!to || transfer->is_late || check->here->qp->type != IBV_QPT_RC)
		return false;
	if (transfer->symptom == VS_NOT_READY)
		return true;
	if ((check->here->failed.at.process && transfer->symptom != VS_TIMED_OUT) ||
	    check->sender->lost || to->rtr.process->lost ||
	    vs_may_hold_more(vs_receive_queue(to->qp)) ||
	    vs_is_before(&to->closed, transfer->send->at.time))
		return false;
	while (vs_next_delivery(to, &next) && next.receive &&
	       next.receive->at.time < transfer->time)
		continue;
	VS_EACH_SUSPECT(check)
		if (next.message && check->send->number == next.message->number)
			break;
	return check->send;
}

/* Each process's first starved send. */
struct starved {
	const struct vs_wqe *message;
	const struct vs_process *receiver;
	bool is_in_ring;
};

/* A receiver that a starved send of its own had held up before is a victim, unless in a ring. */
static bool is_excused(const struct starved *starved, const struct vs_check *check)
{
	const struct starved *own = &starved[check->there->rtr.process->number];

	return own->message && own->message->at.time <= check->send->at.time && !own->is_in_ring;
}

static void find_rings(struct starved *starved, size_t count)
{
	struct vs_digraph graph = vs_digraph_new(count);
	VS_FREED size_t *components = NULL;

	for (size_t i = 0; i < count; i++)
		if (starved[i].message)
			vs_add_arc(&graph, i, starved[i].receiver->number);
	components = vs_components(&graph);
	for (size_t i = 0; i < count; i++)
		starved[i].is_in_ring = starved[i].message &&
					components[i] == components[starved[i].receiver->number];
	vs_digraph_clear(&graph);
}

/* Retries without end are how a slow receiver is waited for, so the trace must show more. */
static bool is_hopeless(const struct vs_check *check, const struct vs_connection *to)
{
	if (!vs_send_has_lasted(check->here, check->send) || vs_was_closed(check->here) ||
	    !vs_was_open(to, vs_deadline(check->here)))
		return false;
	return vs_awaits_message(to->qp) ||
	       (vs_rank_of(to->rtr.process) && !check->sender->job->live &&
		!vs_is_library_qp(to->qp) && vs_is_held(check->sender));
}

/* What kept the next receive from being posted: its own refusal, or that of its buffer's region. */
static const struct vs_refusal *refusal_before(const struct vs_qp *qp)
{
	const struct vs_map *refusals = &vs_verbs(qp->created.process)->refusals;
	const struct vs_refusal *post = vs_map_get(
		refusals, VS_KEY(VS_EV_post_failed, qp->srq ? qp->srq->id : qp->id, false));
	const struct vs_refusal *region = vs_map_get(refusals, VS_KEY(VS_EV_mr_reg, 0));

	/* A queue that was once filled to the brim and then never again has simply run dry. */
	if (post && !vs_is_overcome(post) && (post->error != ENOMEM || post->post.turned_away > 1))
		return post;
	/* Libraries try registrations that may fail, but before they make their QPs. */
	if (!region || region->latest < vs_receive_queue(qp)->latest.at.time ||
	    region->latest <= qp->created.time || region->at.is_nested != vs_is_library_qp(qp))
		return NULL;
	return region->as.mr_reg.access & IBV_ACCESS_LOCAL_WRITE ? region : NULL;
}

static struct vs_node *report(struct vs_check *check, const struct vs_connection *to,
			      const struct vs_wqe *message)
{
	const struct vs_qp *qp = to->qp;
	const struct vs_queue *queue = vs_receive_queue(qp);
	const char *posted = VS_COUNTED(check, queue->accepted, "receive");
	const struct vs_refusal *refusal = refusal_before(qp);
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
	if (queue->is_direct)
		vs_cite_rtr(finding, to, NULL);
	else if (!queue->latest.at.process)
		vs_cite_rtr(finding, to, "with no receive posted");
	else if (queue->latest.at.time > message->at.time)
		vs_cite(finding, &queue->latest.at, VS_POST_RECV_OF(qp),
			"its latest receive, posted after the message was");
	else
		VS_CITE(finding, &queue->latest.at, VS_POST_RECV_OF(qp), "the last of its %s",
			posted);
	vs_explain(finding, check);
	VS_SAY(finding, "%s had no receive %s for a message from %s", VS_END_NAME(finding, to),
	       qp->srq ? "in its SRQ" : "posted",
	       (to->peer ? check->sender : message->at.process)->name);
	if (!queue->is_direct)
		VS_SAY_MORE(finding, "; it posted %s in all", posted);
	if (qp->srq)
		VS_SAY_MORE(finding, ", for %s", VS_COUNTED(finding, qp->srq->qps.len, "QP"));
	else if (message->ordinal && to->peer)
		VS_SAY_MORE(finding, ", and this is message %u", message->ordinal);
	finding->ruled_out = "a wrong QP number or address; a QP that was gone or not ready";
	finding->advice = queue->accepted || queue->is_direct
				  ? "post a new receive for each that completes, and let "
				    "senders send no more than there are receives"
				  : "post receives before the peer may send";
	return finding;
}

static void examine_reliable(struct vs_check *check, const struct starved *starved)
{
	enum vs_symptom symptom = check->transfer->symptom;
	struct vs_node *finding;

	if (!find_starved(check) || (symptom == VS_SILENT && !is_hopeless(check, check->there)) ||
	    (symptom != VS_NOT_READY && is_excused(starved, check)))
		return;
	finding = report(check, check->there, check->send);
	vs_doubt(finding, symptom != VS_NOT_READY);
	if (check->here->has_attributes && check->here->rnr_retry != RETRY_FOR_EVER)
		VS_ADVISE(finding, "%s; the sender's rnr_retry is %u, and 7 would wait",
			  finding->advice, check->here->rnr_retry);
}

/* An unreliable message is dropped without a word. MPI libraries send such messages again. */
static void examine_unreliable(struct vs_graph *graph, const struct vs_connection *to)
{
	const struct vs_wqe *message = &to->qp->unwelcome;
	struct vs_check check = vs_check_of(graph, to->peer ?: to);

	check.send = to->peer ? message : NULL;
	if (message->at.process && to == to->qp->connection && !vs_is_library_qp(to->qp) &&
	    !vs_has_gaps(to->rtr.process) && vs_awaits_message(to->qp))
		vs_cite(report(&check, to, message), &message->at, "ibv_post_send",
			"a datagram, dropped");
}

static void conclude(void *notes, const struct vs_state *state, struct vs_graph *graph)
{
	VS_FREED struct starved *starved = vs_alloc(state->job->processes.len, sizeof(*starved));

	VS_EACH_CHECK(check, graph) {
		struct starved *own = &starved[check.sender->number];

		if (find_starved(&check) &&
		    (!own->message || check.send->at.time < own->message->at.time))
			*own = (struct starved){ check.send, check.there->rtr.process, false };
	}
	find_rings(starved, state->job->processes.len);
	VS_EACH_CHECK(check, graph)
		examine_reliable(&check, starved);
	VS_EACH(connection, vs_verbs_job(state->job)->connections)
		examine_unreliable(graph, *connection);
}

const struct vs_analyzer vs_receives_analyzer = { .conclude = conclude };
