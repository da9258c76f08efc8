/* peer-qp-gone and peer-not-ready: the send was right, and nobody was there to take it. */
#include "analyzers/verbs/counterpart.h"
#include "analyzers/verbs/refused.h"

#include <sys/param.h>

static const struct {
	enum vs_kind kind;
	const char *deed;
} closings[] = {
	[VS_DESTROYED] = { VS_PEER_DESTROYED, "destroyed" },
	[VS_RESET] = { VS_PEER_RESET, "reset" },
	[VS_SET_TO_ERROR] = { VS_PEER_IN_ERROR, "set the error state on" },
	[VS_DISCONNECTED] = { VS_PEER_IN_ERROR, "disconnected" },
};

static const char *closing_call(const struct vs_qp *qp, enum vs_closing how)
{
	if (how == VS_DISCONNECTED)
		return "rdma_disconnect";
	return how == VS_DESTROYED ? vs_call_via(VS_EV_destroy, qp->made_via) : vs_moved_by(qp);
}

/* Also one that went only after the first rank gave up, if the send was fresh by then. */
static bool examine_death(const struct vs_check *check, const struct vs_process *peer)
{
	const struct vs_rank *rank = vs_rank_of(peer);
	int64_t gone = !rank ? VS_NEVER : rank->status == VS_KILLED ? rank->until : rank->gone;

	if (!rank ||
	    gone > (check->transfer->is_late ? check->here->failed.at.time : check->transfer->time))
		return false;
	vs_link(rank->end, vs_connection_node(check->graph, check->here), VS_FACT,
		"the QPs of a process go with it");
	return true;
}

/* Programs leave a last unsignaled send behind, so without an error someone must suffer from it. */
static bool hurts(const struct vs_check *check)
{
	const struct vs_connection *here = check->here;

	return check->transfer->symptom == VS_TIMED_OUT ||
	       (vs_has_died(check->sender) && here->broke.process) ||
	       (!vs_was_closed(here) && vs_send_has_lasted(here, check->send) &&
		(vs_waits_on(check->sender, here->qp->send_cq) ||
		 vs_waits_on(check->sender, here->qp->recv_cq)));
}

/* Picks the send that found the peer gone. One posted before may have got through. */
static bool sent_after(struct vs_check *check, int64_t gone)
{
	if (gone > check->transfer->time)
		return false;
	VS_EACH_SUSPECT(check)
		if (check->send->at.time > gone)
			return hurts(check);
	check->send = check->transfer->send;
	return check->transfer->symptom != VS_SILENT &&
	       (check->transfer->symptom == VS_TIMED_OUT || check->send->signaled) && hurts(check);
}

static struct vs_node *begin(const struct vs_check *check, enum vs_kind kind,
			     const struct vs_qp *culprit)
{
	struct vs_node *finding =
		vs_add_omission(check->graph, kind, check->sender, check->transfer->time);

	vs_blame_qp(finding, culprit);
	finding->ruled_out = "a wrong QP number or address";
	return finding;
}

static bool examine_closed(struct vs_check *check, const struct vs_qp *qp,
			   const struct vs_mark *closed, enum vs_closing how)
{
	struct vs_node *finding;

	if (!closed->process || !sent_after(check, closed->time))
		return false;
	finding = begin(check, closings[how].kind, qp);
	vs_may_be_clean_up(finding, closed, check->transfer->time);
	VS_CITE(finding, closed, closing_call(qp, how), "QP 0x%x", qp->qpn);
	vs_explain(finding, check);
	VS_SAY(finding, "%s %s QP 0x%x before a send of %s got through", closed->process->name,
	       closings[how].deed, qp->qpn, check->sender->name);
	finding->advice = "take a QP down only after both ends have agreed that all their sends "
			  "have completed";
	return true;
}

static bool examine_exit(struct vs_check *check, const struct vs_qp *qp)
{
	const struct vs_rank *rank = vs_rank_of(qp->created.process);
	struct vs_node *finding;

	if (!rank || rank->status != VS_FINISHED || !sent_after(check, rank->until))
		return false;
	finding = begin(check, VS_DIED_BY_EXIT, qp);
	finding->time = rank->until;
	finding->reacts = VS_TO_JOB;
	vs_link(rank->node, finding, VS_GUESS, "the rank had no more to do");
	VS_CITE(finding, &rank->last, "exit", "with QP 0x%x still open", qp->qpn);
	vs_explain(finding, check);
	VS_SAY(finding, "%s exited before a send of %s got through", rank->process->name,
	       check->sender->name);
	finding->advice = "let a rank leave only after its peers have said that they are done; its "
			  "exit destroys its QPs";
	return true;
}

static void examine_broken(struct vs_check *check, const struct vs_connection *there)
{
	bool may_have_sent =
		vs_transfer_of(there)->send || (there->qp->posts_unseen && !there->is_fatal);
	struct vs_node *finding;

	/* Its own send may have timed out, with the error left unpolled. */
	if (!there->broke.process || check->transfer->symptom != VS_TIMED_OUT ||
	    there->failed.at.process || (may_have_sent && vs_hides_error(there)))
		return;
	finding = begin(check, VS_PEER_IN_ERROR, there->qp);
	finding->time = MIN(finding->time, there->broke.time);
	vs_explain(finding, check);
	finding->confidence = VS_LIKELY;
	VS_SAY(finding, "%s entered the error state, and %s's send to it failed",
	       VS_END_NAME(finding, there), check->sender->name);
	finding->ruled_out = "a call of its own process; a bad key or length in what it was sent";
	finding->advice = "look for a fault of the device in that host's kernel log";
}

/* `late` is the connection that it made in the end, or NULL. */
static void report_not_ready(struct vs_check *check, const struct vs_qp *qp,
			     const struct vs_connection *late)
{
	const struct vs_refusal *refusal = vs_refused_transition(qp);
	const struct vs_connection *here = check->here;
	int64_t delay = late ? late->rtr.time - check->send->at.time : 0;
	int64_t span = vs_retry_span(here);
	struct vs_pool *pool = check->pool;
	struct vs_node *finding;

	if (refusal && !late) {
		vs_explain(vs_report_refusal(check->graph, refusal, refusal->at.time), check);
		return;
	}
	finding = begin(check, VS_PEER_NOT_READY, qp);
	if (late) {
		vs_cite_rtr(finding, late, NULL);
	} else {
		vs_excuse(finding, qp->created.process);
		vs_cite_state(finding, qp, vs_text(pool, "QP 0x%x, never taken to RTR", qp->qpn));
		/* A QP that never named the sender may be an idle one, named by mistake. */
		finding->ruled_out = NULL;
	}
	vs_explain(finding, check);
	if (finding->is_unfelt && vs_is_held(qp->created.process))
		vs_explain_wait(finding, qp->created.process);
	VS_SAY(finding, "%s sent to %s, which %s", check->sender->name, vs_qp_name(pool, qp),
	       late ? vs_text(pool, "reached RTR only %s later", vs_duration(pool, delay))
		    : "never reached RTR");
	if (span && here->qp->type == IBV_QPT_RC)
		VS_SAY_MORE(finding, "; the retries last about %s", vs_duration(pool, span));
	finding->advice = "tell the peer that it may send only after the move to RTR";
	vs_doubt(finding, !late || (late->rtr.time < check->transfer->time && delay < span));
}

static void examine_paired(struct vs_check *check, const struct vs_connection *there)
{
	const struct vs_connection *here = check->here, *former = here->former_peer;

	/* Closing it then was only clean-up. */
	if (vs_broke_by_itself(there))
		return;
	if ((former && examine_closed(check, former->qp, &former->closed, former->closing)) ||
	    examine_closed(check, there->qp, &there->closed, there->closing) ||
	    examine_death(check, there->rtr.process) ||
	    (!there->closed.process && examine_exit(check, there->qp)))
		return;
	check->send = check->transfer->send;
	if (there->rtr.time > check->send->at.time && !here->delivered && !here->acknowledged &&
	    (here->qp->type == IBV_QPT_UC ? vs_awaits_message(there->qp)
					  : check->transfer->symptom != VS_SILENT && hurts(check)))
		report_not_ready(check, there->qp, there);
	else
		examine_broken(check, there);
}

static const struct vs_qp *named_qp(const struct vs_connection *here)
{
	VS_EACH_QP_AT(qp, here->rtr.process->job, here->dest_qpn, &here->address)
		if (qp->type == here->qp->type && qp->created.time <= here->rtr.time &&
		    (!qp->port || vs_reaches(&here->address, vs_port_of(qp))))
			return qp;
	return NULL;
}

static void examine_unpaired(struct vs_check *check, const struct vs_connection *here)
{
	const struct vs_qp *qp = named_qp(here);
	const struct vs_connection *its = qp ? vs_last_connection(qp) : NULL;

	if (!qp || qp->is_adopted || here->delivered || here->acknowledged ||
	    (its && !vs_names(its, here)))
		return;
	if (its && its->rtr.time < check->send->at.time) {
		examine_closed(check, qp, &its->closed, its->closing);
		return;
	}
	if ((!its && examine_closed(check, qp, &qp->closed, qp->closing)) ||
	    examine_death(check, qp->created.process) || examine_exit(check, qp))
		return;
	check->send = check->transfer->send;
	if (hurts(check) || (vs_send_has_lasted(here, check->send) && vs_awaits_message(qp)))
		report_not_ready(check, qp, its);
}

static void conclude(void *notes, const struct vs_state *state, struct vs_graph *graph)
{
	VS_EACH_CHECK(check, graph) {
		if (check.transfer->symptom > VS_BROKEN && check.transfer->symptom != VS_TIMED_OUT)
			continue;
		if (check.there)
			examine_paired(&check, check.there);
		else if (check.here->has_attributes)
			examine_unpaired(&check, check.here);
	}
}

const struct vs_analyzer vs_peers_analyzer = { .conclude = conclude };
