/* fabric: what is left when every other analyzer has found both ends of a failed send right. */
#include "analyzers/analyzer.h"
#include "analyzers/harm.h"
#include "replay/describe.h"

#include <string.h>

static bool is_lost_below(struct vs_inquiry *inquiry)
{
	const struct vs_connection *here = inquiry->harm->connection;
	const struct vs_scene *scene = inquiry->scene;

	if (inquiry->harm->symptom == VS_TIMED_OUT)
		return true;
	/* The refusal may have a reason among the lost events. */
	if (here->rtr.process->lost || here->peer->rtr.process->lost)
		return false;
	if (here->failed.at.process)
		return here->failed.status == IBV_WC_REM_ACCESS_ERR;
	/*
	 * The error that would say why lies unpolled, unless a flush or a
	 * fatal event came first.
	 */
	if (inquiry->harm->symptom == VS_BROKEN)
		return strcmp(here->broke_call, "completion") != 0 &&
		       !here->rtr.process->verbs->first_error.at.process &&
		       vs_was_open(scene, here->peer, inquiry->send->at.time);
	VS_EACH_SUSPECT(inquiry)
		if (inquiry->send->signaled)
			return !here->closed.process &&
			       vs_was_open(scene, here->peer, scene->despair) &&
			       vs_has_lasted(scene, inquiry->send->at.time) &&
			       here->qp->send_cq->polling.at.process &&
			       vs_waits_on(scene, here->rtr.process, here->qp->send_cq);
	return false;
}

static void report(const struct vs_inquiry *inquiry)
{
	const struct vs_connection *here = inquiry->harm->connection, *there = here->peer;
	struct vs_finding *finding = vs_find_lapse(inquiry->scene, inquiry->verdict, "fabric", NULL,
						   inquiry->harm->time);
	bool was_refused = inquiry->harm->symptom == VS_REMOTE_ERROR;
	struct vs_pool *pool = inquiry->pool;

	finding->confidence = VS_LIKELY;
	vs_blame_qp(finding, here->qp);
	vs_blame_qp(finding, there->qp);
	vs_explain(finding, inquiry);
	vs_cite(finding, &there->rtr, "ibv_modify_qp",
		vs_text(pool, "QP 0x%x -> RTR", there->qp->qpn));
	finding->summary = vs_text(
		pool, "a send from %s to %s %s, though both ends were right%s",
		vs_qp_name(pool, here->qp), vs_qp_name(pool, there->qp),
		was_refused ? "was refused" : "was never acknowledged",
		here->confirmed ? vs_text(pool, " and it had completed %s before",
					  vs_counted(pool, (int64_t)here->confirmed, "send"))
				: "");
	finding->ruled_out = was_refused
				     ? "a wrong key, range, PD or right"
				     : "a wrong QP number, address, PSN or MTU; a peer that was "
				       "gone, not ready or out of receives; a port seen to be down";
	finding->advice = was_refused
				  ? "look for IOMMU or device errors in the peer's kernel log"
				  : "check the cables, switches and error counters between these "
				    "ports, and on RoCE the routes and flow control";
	if (!was_refused && here->has_attributes)
		finding->advice = vs_text(pool, "%s; the sender has timeout %u and retry_cnt %u",
					  finding->advice, here->timeout, here->retry_cnt);
}

static void conclude(void *state, const struct vs_scene *scene, struct vs_verdict *verdict)
{
	VS_EACH_INQUIRY(inquiry, scene, verdict)
		if (inquiry.harm->felt && inquiry.harm->connection->peer &&
		    inquiry.harm->connection->qp->type == IBV_QPT_RC && is_lost_below(&inquiry))
			report(&inquiry);
}

const struct vs_analyzer vs_fabric_analyzer = { .conclude = conclude };
