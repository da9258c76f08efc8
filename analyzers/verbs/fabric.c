/* fabric: what is left when nothing else leads to a send that failed. */
#include "analyzers/verbs/transfers.h"
#include "replay/model/hosts.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

#define BAD_NEWS "*@(err|discard|down|retry|timeout|out_of|drop|dup|nak)*"

/*
 * An unsignaled send tells its poster nothing until the retries run out, which can take minutes.
 * But the peer has long had a receive for it, and polls in vain.
 */
static bool never_arrived(struct vs_check *check)
{
	const struct vs_connection *here = check->here, *there = here->peer;
	const struct vs_wqe *message = here->undelivered.list;
	const struct vs_wqes *receives = &vs_receive_queue(there->qp)->open;

	if (!message || !receives->list || !vs_has_lasted(&message->at) ||
	    !vs_has_lasted(&receives->list->at) || !vs_has_lasted(&there->rtr) ||
	    !vs_was_open(here, vs_deadline(here)) || !vs_was_open(there, vs_deadline(here)) ||
	    !there->qp->recv_cq->polling.at.process ||
	    !vs_waits_on(there->rtr.process, there->qp->recv_cq))
		return false;
	VS_EACH_SUSPECT(check)
		if (check->send->number == message->number)
			return true;
	return false;
}

static bool is_lost_below(struct vs_check *check)
{
	const struct vs_connection *here = check->here;

	if (check->transfer->symptom == VS_TIMED_OUT)
		return !check->transfer->is_late || vs_was_open(here->peer, here->failed.at.time);
	/* The refusal may have a reason among the lost events. */
	if (here->rtr.process->lost || here->peer->rtr.process->lost)
		return false;
	if (here->failed.at.process)
		return here->failed.status == IBV_WC_REM_ACCESS_ERR;
	/*
	 * The error that would say why lies unpolled, unless a flush or a
	 * fatal event came first.
	 */
	if (check->transfer->symptom == VS_BROKEN)
		return strcmp(here->broke_call, "completion") != 0 &&
		       !vs_verbs(here->rtr.process)->first_error.at.process &&
		       vs_was_open(here->peer, check->send->at.time);
	if (never_arrived(check))
		return true;
	VS_EACH_SUSPECT(check)
		if (check->send->signaled)
			return !vs_was_closed(here) && vs_was_open(here->peer, vs_deadline(here)) &&
			       vs_send_has_lasted(check->here, check->send) &&
			       here->qp->send_cq->polling.at.process &&
			       vs_waits_on(here->rtr.process, here->qp->send_cq);
	return false;
}

/* They count for the whole host, so they only add to the picture. */
static void cite_counters(struct vs_node *finding, const struct vs_connection *end)
{
	struct vs_process *process = end->rtr.process;
	struct vs_mark at = { .process = process };
	const char *rises = NULL;

	if (!process->part || !end->port)
		return;
	VS_EACH_VALUE(struct vs_counter, counter, process->part->counters) {
		if (counter->port != end->port->number ||
		    strcmp(counter->device, end->port->device->name) != 0 ||
		    fnmatch(BAD_NEWS, counter->name, FNM_EXTMATCH))
			continue;
		rises = vs_join(
			finding->pool, rises, ", ",
			vs_text(finding->pool, "%s +%" PRIu64, counter->name, counter->rise));
		at.time = counter->at.time;
	}
	if (rises)
		vs_cite(finding, &at, "port counters", rises);
}

static void report(const struct vs_check *check)
{
	const struct vs_connection *here = check->here, *there = here->peer;
	struct vs_node *finding =
		vs_add_omission(check->graph, VS_FABRIC, here->rtr.process, check->transfer->time);
	bool was_refused = check->transfer->symptom == VS_REMOTE_ERROR;
	struct vs_pool *pool = check->pool;

	finding->confidence = VS_POSSIBLE;
	vs_blame_qp(finding, here->qp);
	vs_blame_qp(finding, there->qp);
	vs_explain(finding, check);
	VS_CITE(finding, &there->rtr, "ibv_modify_qp", "QP 0x%x -> RTR", there->qp->qpn);
	cite_counters(finding, here);
	cite_counters(finding, there);
	VS_SAY(finding, "a send from %s to %s %s, though both ends were right%s",
	       vs_qp_name(pool, here->qp), vs_qp_name(pool, there->qp),
	       was_refused ? "was refused" : "was never acknowledged",
	       here->confirmed ? vs_text(pool, " and it had completed %s before",
					 vs_counted(pool, (int64_t)here->confirmed, "send"))
			       : "");
	finding->ruled_out = was_refused
				     ? "a wrong key, range, PD or right"
				     : "a wrong QP number, address, PSN or MTU; a peer that was "
				       "gone, not ready or out of receives; a port seen to be down";
	if (vs_has_gaps(here->rtr.process) || vs_has_gaps(there->rtr.process) ||
	    !here->has_attributes)
		finding->ruled_out = NULL;
	finding->advice = was_refused
				  ? "look for IOMMU or device errors in the peer's kernel log"
				  : "check the cables, switches and error counters between these "
				    "ports, and on RoCE the routes and flow control";
	if (!was_refused && here->has_attributes)
		finding->advice = vs_text(pool, "%s; the sender has timeout %u and retry_cnt %u",
					  finding->advice, here->timeout, here->retry_cnt);
}

static void conclude(void *notes, const struct vs_state *state, struct vs_graph *graph)
{
	VS_EACH_CHECK(check, graph)
		if (check.transfer->felt && check.there && check.here->qp->type == IBV_QPT_RC &&
		    is_lost_below(&check))
			report(&check);
}

const struct vs_analyzer vs_fabric_analyzer = { .conclude = conclude };
