/* missed-completion: what a rank waits for is there already, elsewhere, or not to be. */
#include "analyzers/core/analyzer.h"
#include "analyzers/verbs/deliveries.h"
#include "replay/model/describe.h"

struct waiter {
	const struct vs_state *state;
	struct vs_verdict *verdict;
	const struct vs_rank *rank;
	const struct vs_wait *wait;
};

/* What also fits a rank that merely waits for its peer comes after what fits nothing else. */
static struct vs_finding *begin(const struct waiter *waiter, const char *reason, bool is_plain)
{
	struct vs_finding *finding = vs_find_lapse(waiter->state, waiter->verdict,
						   "missed-completion", reason, VS_NEVER);

	finding->time -= is_plain;
	vs_blame(finding, waiter->rank->process);
	vs_cite_wait(finding, waiter->wait, waiter->rank->until);
	return finding;
}

static const char *who(const struct waiter *waiter)
{
	return vs_process_name(&waiter->verdict->pool, waiter->rank->process);
}

static const char *waiting_there(const struct waiter *waiter, const struct vs_entries *entries)
{
	struct vs_pool *pool = &waiter->verdict->pool;

	return vs_counted(pool, (int64_t)entries->count, "completion");
}

/* Whether the rank has armed another CQ of the channel since it last attended to this one. */
static bool turned_elsewhere(const struct waiter *waiter, const struct vs_cq *cq)
{
	VS_EACH_VALUE(struct vs_cq, other, waiter->rank->process->verbs->cqs)
		if (!cq->armed && other->armed && other->channel == cq->channel &&
		    other->last_arm.time > cq->last_event.time &&
		    other->last_arm.time > cq->last_completion.time)
			return true;
	return false;
}

static bool is_watched(const struct waiter *waiter, const struct vs_cq *cq)
{
	return vs_waits_on(waiter->state, waiter->rank->process, cq) &&
	       !(waiter->wait->for_cq_event && cq->last_arm.process &&
		 turned_elsewhere(waiter, cq));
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
	const char *reason = !is_armed ? "not-armed" : left_some ? "partial-drain" : "arm-race";
	struct vs_finding *finding = begin(waiter, reason, waiter->wait->channel);
	struct vs_pool *pool = &waiter->verdict->pool;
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
	finding->summary = vs_text(pool, "%s sleeps while its CQ holds %s: %s", who(waiter),
				   waiting_there(waiter, entries), why);
	finding->advice =
		"after each event, arm the CQ, then poll until it is empty, and only then "
		"wait again";
	if (entries->is_certain && waiter->wait->channel && !waiter->state->job->live &&
	    !turned_elsewhere(waiter, cq))
		finding->confidence = VS_PROVEN;
}

static bool examine_sleep(const struct waiter *waiter)
{
	VS_EACH_VALUE(struct vs_cq, cq, waiter->rank->process->verbs->cqs) {
		struct vs_entries entries;

		if (!is_watched(waiter, cq) || is_polled(waiter, cq))
			continue;
		entries = vs_unpolled(waiter->state, cq);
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
	VS_EACH_VALUE(struct vs_qp, qp, waiter->rank->process->verbs->qps) {
		/* What it held is not known if it was taken down after the wait. */
		if (!qp->connection && vs_open_connection(waiter->state, qp))
			return true;
		if (is_watched(waiter, qp->recv_cq) && vs_receive_queue(qp)->open.count)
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

	VS_EACH_VALUE(struct vs_qp, qp, process->verbs->qps)
		if (qp->sends.open.list &&
		    (!latest || qp->sends.latest.at.time > latest->sends.latest.at.time))
			latest = qp;
	return latest;
}

/* A peer that computes may yet send what the rank waits for. */
static bool peer_is_busy(const struct waiter *waiter, const struct vs_qp *qp)
{
	const struct vs_connection *there = qp && qp->connection ? qp->connection->peer : NULL;
	const struct vs_rank *peer = there ? vs_rank_of(waiter->state, there->rtr.process) : NULL;
	const struct vs_thread *thread = peer ? vs_main_thread(peer->process) : NULL;

	if (!peer)
		return waiter->state->job->live;
	if (peer->status != VS_ALIVE || vs_is_held(peer) || waiter->state->someone_gave_up)
		return false;
	return !thread || !thread->captured.process || thread->state == 'T';
}

static bool examine_other_cqs(const struct waiter *waiter, bool is_hopeless)
{
	const struct vs_qp *sender = latest_sender(waiter->rank->process);
	struct vs_pool *pool = &waiter->verdict->pool;

	VS_EACH_VALUE(struct vs_cq, cq, waiter->rank->process->verbs->cqs) {
		struct vs_entries entries = vs_unpolled(waiter->state, cq);
		struct vs_finding *finding;

		if (!entries.count || is_watched(waiter, cq))
			continue;
		/* A rank that has polled send completions before may leave some for later. */
		if (!is_hopeless && !entries.first_is_message &&
		    (cq->last_completion.process || entries.from != sender ||
		     peer_is_busy(waiter, sender)))
			continue;
		finding = begin(waiter, "wrong-cq", is_hopeless);
		vs_cite_entry(finding, &entries, "it completes on the other CQ");
		vs_cite(finding, &cq->created, "ibv_create_cq", "the other CQ");
		finding->summary = vs_text(
			pool, "%s waits on a CQ %s, while another of its CQs holds %s of %s",
			who(waiter),
			is_hopeless ? "on which nothing can complete" : "that stays empty",
			waiting_there(waiter, &entries),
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
		vs_waits_on(waiter->state, connection->peer->rtr.process,
			    connection->peer->qp->recv_cq));
}

static bool examine_unsignaled(const struct waiter *waiter, bool is_hopeless)
{
	const struct vs_qp *qp = latest_sender(waiter->rank->process);
	const struct vs_wqe *send = qp ? qp->sends.open.list->prev : NULL;
	struct vs_pool *pool = &waiter->verdict->pool;
	struct vs_finding *finding;

	if (!send || send->signaled || !qp->connection || !is_watched(waiter, qp->send_cq) ||
	    vs_transfer_of(waiter->state, qp->connection)->explained || qp->state == IBV_QPS_ERR ||
	    (!is_hopeless && may_await_a_reply(waiter, qp)))
		return false;
	finding = begin(waiter, "unsignaled", is_hopeless);
	vs_cite(finding, &send->at, "ibv_post_send", vs_send_text(pool, qp, send));
	finding->summary = vs_text(pool,
				   "%s waits on its send CQ, but its last send was posted without "
				   "IBV_SEND_SIGNALED and makes no completion",
				   who(waiter));
	finding->ruled_out = is_hopeless ? "any other request that could complete there" : NULL;
	finding->advice = "signal the send that is waited for, or create the QP with sq_sig_all";
	return true;
}

/* It waits for a send that was refused, for another reason than a full queue. */
static bool awaits_refused_send(const struct waiter *waiter)
{
	VS_EACH_VALUE(struct vs_refusal, refusal, waiter->rank->process->verbs->refusals)
		if (refusal->id == VS_EV_post_failed && refusal->post.is_send && refusal->qp &&
		    refusal->post.depth < refusal->post.queue->size && !vs_is_overcome(refusal) &&
		    is_watched(waiter, refusal->qp->send_cq))
			return true;
	return false;
}

static void examine(const struct waiter *waiter)
{
	bool is_hopeless = !may_be_released(waiter);

	if (is_hopeless && awaits_refused_send(waiter))
		return;
	if (!examine_sleep(waiter) && !examine_other_cqs(waiter, is_hopeless))
		examine_unsignaled(waiter, is_hopeless);
}

/* A ring may have taken the only sign that a CQ is armed. */
static bool knows_arming(const struct vs_process *process, const struct vs_wait *wait)
{
	VS_EACH_VALUE(struct vs_cq, cq, process->verbs->cqs)
		if (process->wrapped && wait->for_cq_event && cq->channel && !cq->destroyed &&
		    !cq->last_arm.process && !cq->last_event.process)
			return false;
	return true;
}

static void conclude(void *notes, const struct vs_state *state, struct vs_verdict *verdict)
{
	VS_EACH(rank, state->ranks) {
		const struct vs_wait *chosen = NULL;

		VS_EACH(wait, rank->waits.all)
			if (wait->cq || wait->for_cq_event)
				chosen = wait;
		if (chosen && vs_is_held(rank) && !rank->process->lost &&
		    knows_arming(rank->process, chosen) && vs_has_lasted(state, rank->idle_since))
			examine(&(struct waiter){ state, verdict, rank, chosen });
	}
}

const struct vs_analyzer vs_missed_analyzer = { .conclude = conclude };
