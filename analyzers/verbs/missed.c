/* missed-completion: what a rank waits for is there already, elsewhere, or not to be. */
#include "analyzers/verbs/deliveries.h"

#include <sys/param.h>

struct waiter {
	struct vs_graph *graph;
	const struct vs_rank *rank;
	const struct vs_process *process;
	const struct vs_wait *wait;
	bool is_hopeless;	    /* no request could still complete on a CQ that it watches */
	const struct vs_qp *sender; /* of its latest send that is open, or NULL */
};

/* Without `is_plain`, it also fits a rank that merely waits for its peer. */
static struct vs_node *begin(const struct waiter *waiter, enum vs_kind kind, bool is_plain)
{
	struct vs_node *finding = vs_add_omission(waiter->graph, kind, waiter->process, VS_NEVER);

	finding->confidence = is_plain ? VS_LIKELY : VS_POSSIBLE;
	vs_blame(finding, waiter->process);
	vs_cite_wait(finding, waiter->wait, waiter->rank->until);
	vs_explain_wait(finding, waiter->process);
	return finding;
}

/*
 * Whether the rank has armed another CQ of the channel since it last attended to this one; or if it
 * never armed this one, since it last attended to any.
 */
static bool turned_elsewhere(const struct waiter *waiter, const struct vs_cq *cq)
{
	const struct vs_verbs_process *verbs = vs_verbs(waiter->process);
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
	return vs_waits_on(waiter->process, cq) &&
	       !(vs_is_wait(waiter->wait, VS_AWAITS_CQ_EVENT) && turned_elsewhere(waiter, cq));
}

static void report_asleep(const struct waiter *waiter, const struct vs_cq *cq,
			  const struct vs_entries *entries, bool is_armed)
{
	bool left_some = cq->last_completion.process &&
			 entries->first->at.time < cq->last_completion.time &&
			 (!cq->armed_empty || cq->last_completion.time > cq->last_arm.time);
	bool names_channel =
		vs_is_wait(waiter->wait, VS_AWAITS_CQ_EVENT) && vs_awaited_channel(waiter->wait);
	enum vs_kind kind = !is_armed ? VS_NOT_ARMED : left_some ? VS_PARTIAL_DRAIN : VS_ARM_RACE;
	struct vs_node *finding = begin(waiter, kind, names_channel);
	const char *why =
		left_some ? "one event stands for many entries, and it did not poll them all"
			  : "the entry came before the arming, which raises no event for it";

	vs_cite_entry(finding, entries, "its completion was never polled");
	VS_CITE(finding, &cq->last_arm, "ibv_req_notify_cq", "the last arming%s",
		cq->solicited_only ? ", for solicited events only" : "");
	vs_cite(finding, &cq->last_event, "CQ event", "the last one");
	if (!is_armed)
		why = cq->armed		     ? "it is armed only for solicited messages"
		      : cq->last_arm.process ? "it was not armed again after its last event"
					     : "it was never armed";
	else if (left_some)
		vs_cite(finding, &cq->last_completion, "completion", "the last that it polled");
	VS_SAY(finding, "%s sleeps while its CQ holds %s: %s", waiter->process->name,
	       VS_COUNTED(finding, entries->count, "completion"), why);
	finding->advice = "after each event, arm the CQ, then poll until it is empty, and only "
			  "then wait again";
	if (entries->is_certain && names_channel && !waiter->process->job->live &&
	    !turned_elsewhere(waiter, cq))
		finding->confidence = VS_PROVEN;
}

/* Then a request that is not known to have arrived may well be still under way. */
static bool loses_packets(const struct vs_entries *entries)
{
	return entries->from && vs_keeps_resending(vs_last_connection(entries->from));
}

static bool examine_sleep(const struct waiter *waiter, const struct vs_cq *cq)
{
	const struct vs_process *process = waiter->process;
	int64_t latest = MAX(cq->last_arm.time, cq->last_event.time);
	struct vs_entries entries = vs_unpolled(cq);
	bool is_armed = cq->armed && (!cq->solicited_only || entries.any_solicited);

	/* A gap may have taken its latest arming or event. A ring restates the arming. */
	if (!entries.count || !is_watched(waiter, cq) ||
	    vs_polling_at(&cq->polling, waiter->rank->until) ||
	    (process->lost ? latest < process->intact_since : !latest && process->wrapped))
		return false;
	/* An entry that came after the arming would have woken it. */
	if (is_armed && entries.first->at.time > cq->last_arm.time)
		return false;
	if (is_armed && !entries.is_certain && loses_packets(&entries))
		return false;
	/* A channel may serve a send CQ that is polled only now and then. */
	if (!cq->last_arm.process && !entries.first_is_message && cq->last_completion.process)
		return false;
	report_asleep(waiter, cq, &entries, is_armed);
	return true;
}

/* What it held is not known if it was taken down after the wait. */
static bool may_release(const struct waiter *waiter, const struct vs_qp *qp)
{
	const struct vs_queue *receives = vs_receive_queue(qp);

	VS_EACH_WQE(send, qp->sends.open)
		if (send->signaled && is_watched(waiter, qp->send_cq))
			return true;
	return (!qp->connection && vs_open_connection(qp)) ||
	       (qp->posts_unseen && is_watched(waiter, qp->send_cq)) ||
	       (is_watched(waiter, qp->recv_cq) &&
		(receives->open.count || vs_may_hold_more(receives)));
}

/* A peer that computes may yet send what the rank waits for. */
static bool peer_is_busy(const struct waiter *waiter)
{
	const struct vs_connection *here = waiter->sender ? waiter->sender->connection : NULL;
	const struct vs_rank *peer =
		here && here->peer ? vs_rank_of(here->peer->rtr.process) : NULL;
	const struct vs_thread *thread = peer ? vs_main_thread(peer->process) : NULL;

	if (!peer)
		return waiter->process->job->live;
	return peer->status == VS_ALIVE && !vs_is_held(peer->process) &&
	       !vs_group_of(peer->process)->gave_up &&
	       (!thread || !thread->captured.process || thread->state == 'T');
}

/* It can post no more, or has more sends open than it ever had while it still polled them. */
static bool is_backlog(const struct vs_queue *sends)
{
	return sends->open.count >= sends->asked ||
	       (sends->drained > 1 && sends->open.count > sends->drained);
}

static bool examine_other_cq(const struct waiter *waiter, const struct vs_cq *cq)
{
	struct vs_entries entries = vs_unpolled(cq);
	struct vs_node *finding;

	if (!entries.count || is_watched(waiter, cq) || vs_is_library_qp(cq->qps.at[0]))
		return false;
	/* A rank that has polled send completions before may leave some for later. */
	if (!waiter->is_hopeless && !entries.first_is_message &&
	    (entries.from != waiter->sender || peer_is_busy(waiter) ||
	     (cq->last_completion.process && !is_backlog(&entries.from->sends))))
		return false;
	finding = begin(waiter, VS_WRONG_CQ, waiter->is_hopeless);
	vs_cite_entry(finding, &entries, "it completes on the other CQ");
	vs_cite(finding, &cq->created, cq->made_by, "the other CQ");
	VS_SAY(finding, "%s waits on a CQ %s, while another of its CQs holds %s of a %s",
	       waiter->process->name,
	       waiter->is_hopeless ? "on which nothing can complete" : "that stays empty",
	       VS_COUNTED(finding, entries.count, "completion"),
	       entries.first_is_message ? "receive" : "send");
	finding->advice =
		"sends complete on the QP's send_cq and receives on its recv_cq; wait on that one";
	return true;
}

static void examine_unsignaled(const struct waiter *waiter, const struct vs_qp *qp)
{
	const struct vs_connection *here = qp->connection;
	const struct vs_wqe *send = qp->sends.open.list->prev;
	struct vs_node *finding;

	if (send->signaled || send->at.time < send->at.process->intact_since || !here ||
	    qp->posts_unseen || !is_watched(waiter, qp->send_cq) || qp->state == IBV_QPS_ERR)
		return;
	/* A rank that sends unsignaled and then waits for the answer looks the same. */
	if (!waiter->is_hopeless &&
	    (qp->goes_on_unsignaled || qp->type == IBV_QPT_UD || peer_is_busy(waiter) ||
	     (here->undelivered.count && here->peer && vs_awaits_message(here->peer->qp))))
		return;
	finding = begin(waiter, VS_AWAITS_UNSIGNALED, waiter->is_hopeless);
	vs_cite_send(finding, qp, send);
	VS_SAY(finding,
	       "%s waits on its send CQ, but its last send was posted without IBV_SEND_SIGNALED "
	       "and makes no completion",
	       waiter->process->name);
	finding->ruled_out =
		waiter->is_hopeless ? "any other request that could complete there" : NULL;
	finding->advice = "signal the send that is waited for, or create the QP with sq_sig_all";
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
static bool examine_discarded(const struct waiter *waiter, const struct vs_qp *qp)
{
	const struct vs_discarded *gone = &qp->discarded;
	bool of_sends = gone->sends && is_watched(waiter, qp->send_cq),
	     is_reset = gone->how == VS_RESET;
	const struct vs_cq *cq = of_sends ? qp->send_cq : qp->recv_cq;
	struct vs_node *finding;

	if (!gone->at.process || vs_is_out_of_view(cq) ||
	    (of_sends ? gone->send : gone->at).time < gone->at.process->intact_since ||
	    !vs_has_lasted(&gone->at) || has_posted_since(cq, gone->at.time, of_sends) ||
	    !(of_sends ||
	      (gone->receives && waiter->is_hopeless && is_reset && is_watched(waiter, cq))))
		return false;
	finding = begin(waiter, VS_REQUESTS_DISCARDED,
			waiter->is_hopeless || cq->last_completion.time < gone->at.time);
	finding->time = finding->confidence == VS_LIKELY ? gone->at.time : finding->time;
	vs_cite(finding, of_sends ? &gone->send : &gone->receive,
		of_sends ? "ibv_post_send" : "ibv_post_recv", "never completed");
	VS_CITE(finding, &gone->at, is_reset ? "ibv_modify_qp" : "ibv_destroy_qp", "QP 0x%x%s",
		qp->qpn, is_reset ? " -> RESET" : "");
	VS_SAY(finding, "%s %s QP 0x%x with %s open, and waits for completions that were discarded",
	       waiter->process->name, is_reset ? "reset" : "destroyed", qp->qpn,
	       of_sends ? VS_COUNTED(finding, gone->sends, "signaled send")
			: VS_COUNTED(finding, gone->receives, "receive"));
	finding->advice =
		"move the QP to IBV_QPS_ERR first, and poll until all its requests are flushed";
	return true;
}

static bool examine_unflushed(const struct waiter *waiter, const struct vs_qp *qp)
{
	struct vs_node *finding;

	if (!qp->disconnected.process || qp->state != IBV_QPS_RTS || qp->destroyed != VS_NEVER ||
	    !qp->connection || qp->connection->closed.process ||
	    !vs_has_lasted(&qp->disconnected) || !qp->receives.open.count ||
	    !is_watched(waiter, qp->recv_cq))
		return false;
	finding = begin(waiter, VS_NOT_FLUSHED, true);
	VS_CITE(finding, &qp->disconnected, qp->disconnected_in,
		"the connection is over, and QP 0x%x stays in RTS", qp->qpn);
	vs_cite(finding, &qp->receives.open.list->at, "ibv_post_recv", "never flushed");
	VS_SAY(finding,
	       "%s waits on the CQ of QP 0x%x, which never went to the error state after its "
	       "disconnect, so no flush comes for its %s",
	       waiter->process->name, qp->qpn,
	       VS_COUNTED(finding, qp->receives.open.count, "receive"));
	finding->advice = "call rdma_disconnect at both ends; a QP that was not made by "
			  "rdma_create_qp must be moved to IBV_QPS_ERR with ibv_modify_qp";
	return true;
}

static void examine(const struct waiter *waiter, const struct vs_verbs_process *verbs)
{
	/* It may wait for a send that was refused, for another reason than a full queue. */
	VS_EACH_VALUE(struct vs_refusal, refusal, verbs->refusals)
		if (waiter->is_hopeless && refusal->id == VS_EV_post_failed &&
		    refusal->post.is_send && refusal->qp &&
		    refusal->post.depth < refusal->post.queue->size && !vs_is_overcome(refusal) &&
		    is_watched(waiter, refusal->qp->send_cq))
			return;
	VS_EACH_QP(qp, waiter->process)
		if (examine_discarded(waiter, qp) || examine_unflushed(waiter, qp))
			return;
	VS_EACH_VALUE(struct vs_cq, cq, verbs->cqs)
		if (examine_sleep(waiter, cq))
			return;
	VS_EACH_VALUE(struct vs_cq, cq, verbs->cqs)
		if (examine_other_cq(waiter, cq))
			return;
	if (waiter->sender)
		examine_unsignaled(waiter, waiter->sender);
}

static void each_rank(struct vs_graph *graph, const struct vs_rank *rank)
{
	struct waiter waiter = { graph, rank, rank->process, .is_hopeless = true };

	VS_EACH(wait, rank->waits.all)
		if (vs_is_wait(wait, VS_POLLS_CQ) || vs_is_wait(wait, VS_AWAITS_CQ_EVENT))
			waiter.wait = wait;
	if (!waiter.wait || !vs_is_held(rank->process) ||
	    !vs_has_lasted_on(rank->process, rank->idle_since))
		return;
	VS_EACH_QP(qp, rank->process) {
		if (vs_is_library_qp(qp))
			continue;
		waiter.is_hopeless = waiter.is_hopeless && !may_release(&waiter, qp);
		if (qp->sends.open.list &&
		    (!waiter.sender ||
		     qp->sends.latest.at.time > waiter.sender->sends.latest.at.time))
			waiter.sender = qp;
	}
	examine(&waiter, vs_verbs(rank->process));
}

const struct vs_analyzer vs_missed_analyzer = { .each_rank = each_rank };
