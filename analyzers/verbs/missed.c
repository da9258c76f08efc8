/* missed-completion: what a rank waits for is there already, elsewhere, or not to be. */
#include "analyzers/verbs/deliveries.h"

#include <sys/param.h>

struct waiter {
	const struct vs_state *state;
	struct vs_graph *graph;
	const struct vs_rank *rank;
	const struct vs_wait *wait;
};

/* Without `is_plain`, it also fits a rank that merely waits for its peer. */
static struct vs_node *begin(const struct waiter *waiter, enum vs_kind kind, bool is_plain)
{
	struct vs_node *finding =
		vs_add_omission(waiter->graph, kind, waiter->rank->process, VS_NEVER);

	finding->confidence = is_plain ? VS_LIKELY : VS_POSSIBLE;
	vs_blame(finding, waiter->rank->process);
	vs_cite_wait(finding, waiter->wait, waiter->rank->until);
	vs_explain_wait(finding, waiter->rank->process);
	return finding;
}

/*
 * Whether the rank has armed another CQ of the channel since it last attended to this one; or if it
 * never armed this one, since it last attended to any.
 */
static bool turned_elsewhere(const struct waiter *waiter, const struct vs_cq *cq)
{
	const struct vs_verbs_process *verbs = vs_verbs(waiter->rank->process);
	int64_t attended = cq->last_arm.process ? MAX(cq->last_event.time, cq->last_completion.time)
						: verbs->last_completion.time;

	VS_EACH_VALUE(struct vs_cq, other, verbs->cqs)
		if (!cq->armed && other->armed && other->channel == cq->channel &&
		    other->last_arm.time > attended)
			return true;
	return false;
}

static bool is_watched(const struct waiter *waiter, const struct vs_cq *cq)
{
	return vs_waits_on(waiter->rank->process, cq) &&
	       !(vs_is_wait(waiter->wait, VS_AWAITS_CQ_EVENT) && turned_elsewhere(waiter, cq));
}

static bool is_polled(const struct waiter *waiter, const struct vs_cq *cq)
{
	return vs_polling_at(&cq->polling, waiter->rank->until);
}

static void report_asleep(const struct waiter *waiter, const struct vs_cq *cq,
			  const struct vs_entries *entries)
{
	bool is_armed = cq->armed && (!cq->solicited_only || entries->any_solicited);
	bool left_some = cq->last_completion.process &&
			 entries->first->at.time < cq->last_completion.time &&
			 (!cq->armed_empty || cq->last_completion.time > cq->last_arm.time);
	bool names_channel =
		vs_is_wait(waiter->wait, VS_AWAITS_CQ_EVENT) && vs_awaited_channel(waiter->wait);
	struct vs_node *finding = begin(waiter,
					!is_armed   ? VS_NOT_ARMED
					: left_some ? VS_PARTIAL_DRAIN
						    : VS_ARM_RACE,
					names_channel);
	const char *why;

	vs_cite_entry(finding, entries, "its completion was never polled");
	vs_cite(finding, &cq->last_arm, "ibv_req_notify_cq",
		cq->solicited_only ? "the last arming, for solicited events only"
				   : "the last arming");
	vs_cite(finding, &cq->last_event, "CQ event", "the last one");
	if (!is_armed) {
		why = cq->armed		     ? "it is armed only for solicited messages"
		      : cq->last_arm.process ? "it was not armed again after its last event"
					     : "it was never armed";
	} else if (left_some) {
		vs_cite(finding, &cq->last_completion, "completion", "the last that it polled");
		why = "one event stands for many entries, and it did not poll them all";
	} else {
		why = "the entry came before the arming, which raises no event for it";
	}
	VS_SAY(finding, "%s sleeps while its CQ holds %s: %s", waiter->rank->process->name,
	       vs_counted(finding->pool, (int64_t)entries->count, "completion"), why);
	finding->advice =
		"after each event, arm the CQ, then poll until it is empty, and only then "
		"wait again";
	if (entries->is_certain && names_channel && !waiter->state->job->live &&
	    !turned_elsewhere(waiter, cq))
		finding->confidence = VS_PROVEN;
}

/* A gap may have taken its latest arming or event. A ring restates the arming. */
static bool knows_arming(const struct vs_process *process, const struct vs_cq *cq)
{
	int64_t latest = MAX(cq->last_arm.time, cq->last_event.time);

	return process->lost ? latest >= process->intact_since : latest || !process->wrapped;
}

static bool examine_sleep(const struct waiter *waiter)
{
	VS_EACH_VALUE(struct vs_cq, cq, vs_verbs(waiter->rank->process)->cqs) {
		struct vs_entries entries;

		if (!is_watched(waiter, cq) || is_polled(waiter, cq) ||
		    !knows_arming(waiter->rank->process, cq))
			continue;
		entries = vs_unpolled(cq);
		/* An entry that came after the arming would have woken it. */
		if (!entries.count || (cq->armed && entries.first->at.time > cq->last_arm.time &&
				       (!cq->solicited_only || entries.any_solicited)))
			continue;
		/* A channel may serve a send CQ that is polled only now and then. */
		if (!cq->last_arm.process && !entries.first_is_message &&
		    cq->last_completion.process)
			continue;
		report_asleep(waiter, cq, &entries);
		return true;
	}
	return false;
}

/* Whether some request could still complete on a CQ that the rank watches. */
static bool may_be_released(const struct waiter *waiter)
{
	VS_EACH_QP(qp, waiter->rank->process) {
		/* What it held is not known if it was taken down after the wait. */
		if (vs_is_library_qp(qp))
			continue;
		if (!qp->connection && vs_open_connection(qp))
			return true;
		if (is_watched(waiter, qp->recv_cq) &&
		    (vs_receive_queue(qp)->open.count || vs_receive_queue(qp)->is_partial))
			return true;
		VS_EACH_WQE(send, qp->sends.open)
			if (send->signaled && is_watched(waiter, qp->send_cq))
				return true;
	}
	return false;
}

/* The rank's latest post of all, if that is a send; or NULL. */
static const struct vs_qp *latest_sender(const struct vs_process *process)
{
	const struct vs_qp *latest = NULL;

	VS_EACH_QP(qp, process)
		if (qp->sends.open.list && !vs_is_library_qp(qp) &&
		    (!latest || qp->sends.latest.at.time > latest->sends.latest.at.time))
			latest = qp;
	return latest;
}

/* A peer that computes may yet send what the rank waits for. */
static bool peer_is_busy(const struct waiter *waiter, const struct vs_qp *qp)
{
	const struct vs_connection *there = qp && qp->connection ? qp->connection->peer : NULL;
	const struct vs_rank *peer = there ? vs_rank_of(there->rtr.process) : NULL;
	const struct vs_thread *thread = peer ? vs_main_thread(peer->process) : NULL;

	if (!peer)
		return waiter->state->job->live;
	if (peer->status != VS_ALIVE || vs_is_held(peer) || vs_group_of(peer->process)->gave_up)
		return false;
	return !thread || !thread->captured.process || thread->state == 'T';
}

/* It can post no more, or has more sends open than it ever had while it still polled them. */
static bool is_backlog(const struct vs_qp *qp)
{
	const struct vs_queue *sends = qp ? &qp->sends : NULL;

	return sends && (sends->open.count >= sends->asked ||
			 (sends->drained > 1 && sends->open.count > sends->drained));
}

static bool examine_other_cqs(const struct waiter *waiter, bool is_hopeless)
{
	const struct vs_qp *sender = latest_sender(waiter->rank->process);

	VS_EACH_VALUE(struct vs_cq, cq, vs_verbs(waiter->rank->process)->cqs) {
		struct vs_entries entries = vs_unpolled(cq);
		struct vs_node *finding;

		if (!entries.count || is_watched(waiter, cq) || vs_is_library_qp(cq->qps.at[0]))
			continue;
		/* A rank that has polled send completions before may leave some for later. */
		if (!is_hopeless && !entries.first_is_message &&
		    ((cq->last_completion.process && !is_backlog(sender)) ||
		     entries.from != sender || peer_is_busy(waiter, sender)))
			continue;
		finding = begin(waiter, VS_WRONG_CQ, is_hopeless);
		vs_cite_entry(finding, &entries, "it completes on the other CQ");
		vs_cite(finding, &cq->created, "ibv_create_cq", "the other CQ");
		VS_SAY(finding, "%s waits on a CQ %s, while another of its CQs holds %s of %s",
		       waiter->rank->process->name,
		       is_hopeless ? "on which nothing can complete" : "that stays empty",
		       vs_counted(finding->pool, (int64_t)entries.count, "completion"),
		       entries.first_is_message ? "a receive" : "a send");
		finding->advice = "sends complete on the QP's send_cq and receives on its recv_cq; "
				  "wait on that one";
		return true;
	}
	return false;
}

/* A rank that sends unsignaled and then waits for the answer looks the same. */
static bool may_await_a_reply(const struct waiter *waiter, const struct vs_qp *qp)
{
	const struct vs_connection *connection = qp->connection;

	return qp->goes_on_unsignaled || qp->type == IBV_QPT_UD || peer_is_busy(waiter, qp) ||
	       (connection->undelivered.count && connection->peer &&
		vs_waits_on(connection->peer->rtr.process, connection->peer->qp->recv_cq));
}

static bool examine_unsignaled(const struct waiter *waiter, bool is_hopeless)
{
	const struct vs_qp *qp = latest_sender(waiter->rank->process);
	const struct vs_wqe *send = qp ? qp->sends.open.list->prev : NULL;
	struct vs_node *finding;

	if (!send || send->signaled || send->at.time < send->at.process->intact_since ||
	    !qp->connection || !is_watched(waiter, qp->send_cq) || qp->state == IBV_QPS_ERR ||
	    (!is_hopeless && may_await_a_reply(waiter, qp)))
		return false;
	finding = begin(waiter, VS_AWAITS_UNSIGNALED, is_hopeless);
	vs_cite(finding, &send->at, "ibv_post_send", vs_send_text(finding->pool, qp, send));
	VS_SAY(finding,
	       "%s waits on its send CQ, but its last send was posted without "
	       "IBV_SEND_SIGNALED and makes no completion",
	       waiter->rank->process->name);
	finding->ruled_out = is_hopeless ? "any other request that could complete there" : NULL;
	finding->advice = "signal the send that is waited for, or create the QP with sq_sig_all";
	return true;
}

/* It waits for a send that was refused, for another reason than a full queue. */
static bool awaits_refused_send(const struct waiter *waiter)
{
	VS_EACH_VALUE(struct vs_refusal, refusal, vs_verbs(waiter->rank->process)->refusals)
		if (refusal->id == VS_EV_post_failed && refusal->post.is_send && refusal->qp &&
		    refusal->post.depth < refusal->post.queue->size && !vs_is_overcome(refusal) &&
		    is_watched(waiter, refusal->qp->send_cq))
			return true;
	return false;
}

/* Whether a request that was posted after `time` could still complete on the CQ. */
static bool has_posted_since(const struct vs_cq *cq, int64_t time, bool sends)
{
	VS_EACH(qp, cq->qps) {
		const struct vs_queue *queue = sends ? &(*qp)->sends : vs_receive_queue(*qp);

		if ((sends ? (*qp)->send_cq : (*qp)->recv_cq) == cq && queue->open.count &&
		    queue->latest.at.time > time && (!sends || queue->latest.signaled))
			return true;
	}
	return false;
}

/* Receives go with every QP, so they count only where nothing else can complete. */
static bool examine_discarded(const struct waiter *waiter, const struct vs_qp *qp, bool is_hopeless)
{
	const struct vs_discarded *gone = &qp->discarded;
	bool of_sends = gone->sends && is_watched(waiter, qp->send_cq);
	const struct vs_cq *cq = of_sends ? qp->send_cq : qp->recv_cq;
	struct vs_node *finding;

	if (!gone->at.process ||
	    (of_sends ? gone->send : gone->at).time < gone->at.process->intact_since ||
	    !vs_has_lasted(&gone->at) || has_posted_since(cq, gone->at.time, of_sends) ||
	    !(of_sends ||
	      (gone->receives && is_hopeless && gone->how == VS_RESET && is_watched(waiter, cq))))
		return false;
	finding = begin(waiter, VS_REQUESTS_DISCARDED,
			is_hopeless || cq->last_completion.time < gone->at.time);
	finding->time = finding->confidence == VS_LIKELY ? gone->at.time : finding->time;
	vs_cite(finding, of_sends ? &gone->send : &gone->receive,
		of_sends ? "ibv_post_send" : "ibv_post_recv", "never completed");
	VS_CITE(finding, &gone->at, gone->how == VS_RESET ? "ibv_modify_qp" : "ibv_destroy_qp",
		"QP 0x%x%s", qp->qpn, gone->how == VS_RESET ? " -> RESET" : "");
	VS_SAY(finding, "%s %s QP 0x%x with %s open, and waits for completions that were discarded",
	       waiter->rank->process->name, gone->how == VS_RESET ? "reset" : "destroyed", qp->qpn,
	       vs_counted(finding->pool, (int64_t)(of_sends ? gone->sends : gone->receives),
			  of_sends ? "signaled send" : "receive"));
	finding->advice =
		"move the QP to IBV_QPS_ERR first, and poll until all its requests are flushed";
	return true;
}

static bool examine_unflushed(const struct waiter *waiter, const struct vs_qp *qp)
{
	struct vs_node *finding;

	if (!qp->disconnected.process || qp->state != IBV_QPS_RTS || qp->destroyed != VS_NEVER ||
	    qp->connection->closed.process || !vs_has_lasted(&qp->disconnected) ||
	    !qp->receives.open.count || !is_watched(waiter, qp->recv_cq))
		return false;
	finding = begin(waiter, VS_NOT_FLUSHED, true);
	VS_CITE(finding, &qp->disconnected, qp->disconnected_in,
		"the connection is over, and QP 0x%x stays in RTS", qp->qpn);
	vs_cite(finding, &qp->receives.open.list->at, "ibv_post_recv", "never flushed");
	VS_SAY(finding,
	       "%s waits on the CQ of QP 0x%x, which never went to the error state after its "
	       "disconnect, so no flush comes for its %s",
	       waiter->rank->process->name, qp->qpn,
	       vs_counted(finding->pool, (int64_t)qp->receives.open.count, "receive"));
	finding->advice = "call rdma_disconnect at both ends; a QP that was not made by "
			  "rdma_create_qp must be moved "
			  "to IBV_QPS_ERR with ibv_modify_qp";
	return true;
}

static void examine(const struct waiter *waiter)
{
	bool is_hopeless = !may_be_released(waiter);

	if (is_hopeless && awaits_refused_send(waiter))
		return;
	VS_EACH_QP(qp, waiter->rank->process)
		if (examine_discarded(waiter, qp, is_hopeless) ||
		    (qp->connection && examine_unflushed(waiter, qp)))
			return;
	if (!examine_sleep(waiter) && !examine_other_cqs(waiter, is_hopeless))
		examine_unsignaled(waiter, is_hopeless);
}

static void conclude(void *notes, const struct vs_state *state, struct vs_graph *graph)
{
	VS_EACH(rank, state->ranks) {
		const struct vs_wait *chosen = NULL;

		VS_EACH(wait, rank->waits.all)
			if (vs_is_wait(wait, VS_POLLS_CQ) || vs_is_wait(wait, VS_AWAITS_CQ_EVENT))
				chosen = wait;
		if (chosen && vs_is_held(rank) &&
		    vs_has_lasted(&(struct vs_mark){ .process = rank->process,
						     .time = rank->idle_since }))
			examine(&(struct waiter){ state, graph, rank, chosen });
	}
}

const struct vs_analyzer vs_missed_analyzer = { .conclude = conclude };
