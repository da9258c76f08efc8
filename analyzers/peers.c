/* peer-qp-gone and peer-not-ready: the send was right, and nobody was there to take it. */
#include "analyzers/analyzer.h"
#include "analyzers/counterpart.h"
#include "analyzers/refused.h"
#include "replay/describe.h"
#include "tracepoints/schema.h"

#include <string.h>

/* A death that nobody announced is seen only once the kernel has torn the process down. */
#define NOTICED_LATE ((int64_t)VS_SECOND)
#define TIMEOUT_UNIT_NS 4096

static const struct {
	const char *reason, *call, *deed;
} closings[] = {
	[VS_DESTROYED] = { "destroyed", "ibv_destroy_qp", "destroyed" },
	[VS_RESET] = { "reset", "ibv_modify_qp", "reset" },
	[VS_SET_TO_ERROR] = { "error", "ibv_modify_qp", "set the error state on" },
	[VS_DISCONNECTED] = { "error", "rdma_disconnect", "disconnected" },
};

static bool died_before(const struct vs_scene *scene, const struct vs_process *process,
			int64_t time)
{
	const struct vs_actor *actor = vs_actor_of(scene, process);

	if (!actor || (actor->fate != VS_DIED && actor->fate != VS_KILLED))
		return false;
	return actor->until <= time ||
	       (actor->fate == VS_DIED && !process->ending.said.process && !actor->gave_up &&
		process->latest.time < time && actor->until - NOTICED_LATE < time);
}

/* A send that was fresh when the first rank gave up, to a peer that then went. */
static bool came_too_late(const struct vs_inquiry *inquiry, const struct vs_connection *there)
{
	const struct vs_scene *scene = inquiry->scene;
	const struct vs_harm *harm = inquiry->harm;

	return scene->someone_gave_up && harm->symptom == VS_TIMED_OUT &&
	       !vs_has_lasted(scene, harm->send->at.time) &&
	       !vs_was_open(scene, there, harm->connection->failed.at.time);
}

/* Programs leave a last unsignaled send behind, so without an error someone must suffer from it. */
static bool hurts(const struct vs_inquiry *inquiry)
{
	const struct vs_connection *here = inquiry->harm->connection;
	const struct vs_actor *actor = vs_actor_of(inquiry->scene, here->rtr.process);

	if (inquiry->harm->symptom == VS_TIMED_OUT)
		return true;
	if (actor && actor->fate == VS_DIED && here->broke.process)
		return true;
	return !vs_was_closed(inquiry->scene, here) &&
	       vs_has_lasted(inquiry->scene, inquiry->send->at.time) &&
	       (vs_waits_on(inquiry->scene, here->rtr.process, here->qp->send_cq) ||
		vs_waits_on(inquiry->scene, here->rtr.process, here->qp->recv_cq));
}

/* Picks the send that found the peer gone. One posted before may have got through. */
static bool sent_after(struct vs_inquiry *inquiry, int64_t gone)
{
	if (gone > inquiry->harm->time)
		return false;
	VS_EACH_SUSPECT(inquiry)
		if (inquiry->send->at.time > gone)
			return hurts(inquiry);
	inquiry->send = inquiry->harm->send;
	return inquiry->harm->symptom != VS_SILENT &&
	       (inquiry->harm->symptom == VS_TIMED_OUT || inquiry->send->signaled) &&
	       hurts(inquiry);
}

static struct vs_finding *begin(const struct vs_inquiry *inquiry, const char *kind,
				const char *reason, const struct vs_qp *culprit)
{
	struct vs_finding *finding =
		vs_find_lapse(inquiry->scene, inquiry->verdict, kind, reason, inquiry->harm->time);

	vs_blame_qp(finding, culprit);
	finding->ruled_out = "a wrong QP number or address";
	return finding;
}

static const char *sender_name(const struct vs_inquiry *inquiry)
{
	return vs_process_name(inquiry->pool, inquiry->harm->connection->rtr.process);
}

static bool examine_closed(struct vs_inquiry *inquiry, const struct vs_qp *qp,
			   const struct vs_mark *closed, enum vs_closing how)
{
	struct vs_pool *pool = inquiry->pool;
	struct vs_finding *finding;

	if (!closed->process || !sent_after(inquiry, closed->time))
		return false;
	inquiry->harm->explained = true;
	if (vs_was_clean_up(inquiry->scene, closed, inquiry->harm->time))
		return true;
	finding = begin(inquiry, "peer-qp-gone", closings[how].reason, qp);
	vs_cite(finding, closed, closings[how].call, vs_text(pool, "QP 0x%x", qp->qpn));
	vs_explain(finding, inquiry);
	finding->summary = vs_text(pool, "%s %s QP 0x%x while %s still had a send for it",
				   vs_process_name(pool, closed->process), closings[how].deed,
				   qp->qpn, sender_name(inquiry));
	finding->advice = "take a QP down only after both ends have agreed that all their sends "
			  "have completed";
	return true;
}

static bool examine_exit(struct vs_inquiry *inquiry, const struct vs_qp *qp)
{
	const struct vs_process *process = qp->created.process;
	const struct vs_actor *actor = vs_actor_of(inquiry->scene, process);
	struct vs_pool *pool = inquiry->pool;
	struct vs_mark seen;
	struct vs_finding *finding;

	if (!actor || actor->fate != VS_FINISHED || !sent_after(inquiry, actor->until))
		return false;
	seen = (struct vs_mark){ .process = actor->process, .time = actor->until };
	finding = begin(inquiry, "rank-died", "exit", qp);
	vs_cite(finding, process->ending.said.process ? &process->ending.said : &seen, "exit",
		vs_text(pool, "with QP 0x%x still open", qp->qpn));
	vs_explain(finding, inquiry);
	finding->summary = vs_text(pool, "%s exited while %s still had a send for it",
				   vs_process_name(pool, process), sender_name(inquiry));
	finding->advice = "let a rank leave only after its peers have said that they are done; its "
			  "exit destroys its QPs";
	return true;
}

static bool has_overfull_cq(const struct vs_qp *qp)
{
	return qp->send_cq->overfull.process || qp->recv_cq->overfull.process ||
	       qp->send_cq->overrun.process || qp->recv_cq->overrun.process;
}

static void examine_broken(struct vs_inquiry *inquiry, const struct vs_connection *there)
{
	const struct vs_harm *theirs = vs_harm_of(inquiry->scene, there);
	struct vs_pool *pool = inquiry->pool;
	struct vs_finding *finding;

	if (!there->broke.process || inquiry->harm->symptom != VS_TIMED_OUT ||
	    theirs->symptom == VS_TIMED_OUT)
		return;
	if (theirs->explained || there->failed.at.process || has_overfull_cq(there->qp)) {
		inquiry->harm->explained = true;
		return;
	}
	/* Its own send may have timed out, with the error left unpolled. */
	if (theirs->send && strcmp(there->broke_call, "completion") != 0 &&
	    !there->rtr.process->verbs->first_error.at.process)
		return;
	finding = begin(inquiry, "peer-qp-gone", "error", there->qp);
	if (there->broke.time < finding->time)
		finding->time = there->broke.time;
	vs_explain(finding, inquiry);
	finding->confidence = VS_LIKELY;
	finding->summary = vs_text(pool, "%s entered the error state, and %s's send to it failed",
				   vs_qp_name(pool, there->qp), sender_name(inquiry));
	finding->ruled_out = "a call of its own process; a bad key or length in what it was sent";
	finding->advice = "look for a fault of the device in that host's kernel log";
}

/* How long the sender's device keeps trying; 0 for ever. */
static int64_t retry_span(const struct vs_connection *connection)
{
	return connection->timeout ? ((int64_t)TIMEOUT_UNIT_NS << (connection->timeout & 31)) *
					     ((connection->retry_cnt & 7) + 1)
				   : 0;
}

/* `late` is the connection that it made in the end, or NULL. */
static void report_not_ready(struct vs_inquiry *inquiry, const struct vs_qp *qp,
			     const struct vs_connection *late)
{
	const struct vs_refusal *refusal =
		vs_map_get(&qp->created.process->verbs->refusals, VS_KEY(VS_EV_qp_modify, qp->id));
	const struct vs_connection *here = inquiry->harm->connection;
	int64_t delay = late ? late->rtr.time - inquiry->send->at.time : 0;
	struct vs_pool *pool = inquiry->pool;
	struct vs_finding *finding;

	if (refusal && !late) {
		vs_explain(vs_report_refusal(inquiry->scene, inquiry->verdict, refusal,
					     refusal->at.time),
			   inquiry);
		return;
	}
	finding = begin(inquiry, "peer-not-ready", NULL, qp);
	if (late)
		vs_cite(finding, &late->rtr, "ibv_modify_qp",
			vs_text(pool, "QP 0x%x -> RTR", qp->qpn));
	else
		vs_cite(finding, qp->state_set.process ? &qp->state_set : &qp->created,
			qp->state_set.process ? "ibv_modify_qp" : "ibv_create_qp",
			vs_text(pool, "QP 0x%x, never taken to RTR", qp->qpn));
	vs_explain(finding, inquiry);
	finding->summary =
		vs_text(pool, "%s sent to %s, which %s", sender_name(inquiry), vs_qp_name(pool, qp),
			late ? vs_text(pool, "reached RTR only %s later", vs_duration(pool, delay))
			     : "never reached RTR");
	if (retry_span(here) && here->qp->type == IBV_QPT_RC)
		finding->summary = vs_text(pool, "%s; the retries last about %s", finding->summary,
					   vs_duration(pool, retry_span(here)));
	finding->advice = "tell the peer that it may send only after the move to RTR";
	/* A QP that never named the sender may be an idle one, named by mistake. */
	finding->ruled_out = late ? finding->ruled_out : NULL;
	vs_doubt(finding,
		 !late || (late->rtr.time < inquiry->harm->time && delay < retry_span(here)));
}

static bool has_carried(const struct vs_connection *connection)
{
	return connection->delivered || connection->acknowledged;
}

static void examine_paired(struct vs_inquiry *inquiry, const struct vs_connection *there)
{
	const struct vs_connection *here = inquiry->harm->connection, *former = here->former_peer;

	if (former && examine_closed(inquiry, former->qp, &former->closed, former->closing))
		return;
	if (examine_closed(inquiry, there->qp, &there->closed, there->closing))
		return;
	if (died_before(inquiry->scene, there->rtr.process, inquiry->harm->time) ||
	    came_too_late(inquiry, there)) {
		inquiry->harm->explained = true;
		return;
	}
	if (!there->closed.process && examine_exit(inquiry, there->qp))
		return;
	inquiry->send = inquiry->harm->send;
	if (there->rtr.time > inquiry->send->at.time && !has_carried(here) &&
	    (here->qp->type == IBV_QPT_UC
		     ? vs_waits_on(inquiry->scene, there->rtr.process, there->qp->recv_cq)
		     : inquiry->harm->symptom != VS_SILENT && hurts(inquiry)))
		report_not_ready(inquiry, there->qp, there);
	else
		examine_broken(inquiry, there);
}

static void examine_unpaired(struct vs_inquiry *inquiry)
{
	const struct vs_connection *here = inquiry->harm->connection, *its;
	const struct vs_qp *qp = vs_qps_numbered(inquiry->scene->job, here->dest_qpn);

	while (qp && (qp->type != here->qp->type || qp->created.time > here->rtr.time ||
		      (qp->port && !vs_reaches(&here->address, vs_port_of(qp)))))
		qp = qp->same_qpn;
	if (!qp || qp->is_adopted || has_carried(here))
		return;
	its = vs_last_connection(qp);
	if (its && !vs_names(its, here))
		return;
	if (its && its->rtr.time < inquiry->send->at.time) {
		examine_closed(inquiry, qp, &its->closed, its->closing);
		return;
	}
	if (!its && examine_closed(inquiry, qp, &qp->closed, qp->closing))
		return;
	if (died_before(inquiry->scene, qp->created.process, inquiry->harm->time)) {
		inquiry->harm->explained = true;
		return;
	}
	if (examine_exit(inquiry, qp))
		return;
	inquiry->send = inquiry->harm->send;
	if (hurts(inquiry) || (vs_has_lasted(inquiry->scene, inquiry->send->at.time) &&
			       vs_waits_on(inquiry->scene, qp->created.process, qp->recv_cq)))
		report_not_ready(inquiry, qp, its);
}

static void conclude(void *state, const struct vs_scene *scene, struct vs_verdict *verdict)
{
	VS_EACH_INQUIRY(inquiry, scene, verdict) {
		const struct vs_connection *here = inquiry.harm->connection;

		if (!inquiry.harm->felt ||
		    (inquiry.harm->symptom > VS_BROKEN && inquiry.harm->symptom != VS_TIMED_OUT))
			continue;
		if (here->peer)
			examine_paired(&inquiry, here->peer);
		else if (here->has_attributes)
			examine_unpaired(&inquiry);
	}
}

const struct vs_analyzer vs_peers_analyzer = { .conclude = conclude };
