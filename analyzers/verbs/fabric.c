/* fabric: what is left when nothing else leads to a send that failed or was lost. */
#include "analyzers/verbs/deliveries.h"
#include "analyzers/verbs/transfers.h"
#include "replay/model/hosts.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#define BAD_NEWS "*@(err|discard|down|retry|timeout|out_of|drop|dup|nak)*"
#define CHECK_THE_PATH \
	"check the cables, switches and error counters between these ports, and on RoCE the " \
	"routes and flow control"
#define MIN_LOST_DATAGRAMS 3
#define MAX_STRETCH 4 /* by which a device may exceed a time-out */

static bool polls_in_vain(const struct vs_cq *cq, const struct vs_connection *end)
{
	return (cq->polling.at.process || cq->is_direct) && vs_waits_on(end->rtr.process, cq);
}

/*
 * The CQ has been armed since before the send, so its completion would have raised an event. Or it
 * was armed later, and the port shows that something is still under way.
 */
static bool sleeps_in_vain(const struct vs_check *check)
{
	const struct vs_cq *cq = check->here->qp->send_cq;

	/* A message may be waiting for its receive. */
	if (check->here->undelivered.list && !vs_receive_queue(check->there->qp)->open.list)
		return false;
	return check->send->signaled && cq->armed && !cq->solicited_only && cq->last_arm.process &&
	       (cq->last_arm.time < check->send->at.time || vs_keeps_resending(check->here)) &&
	       cq->last_arm.time >= check->sender->intact_since && vs_waits_on(check->sender, cq);
}

/*
 * An unsignaled send tells its poster nothing until the retries run out, which can take minutes.
 * But the peer has long had a receive for it, and polls in vain.
 */
static bool never_arrived(struct vs_check *check)
{
	const struct vs_connection *here = check->here, *there = check->there;
	const struct vs_wqe *message = here->undelivered.list;
	const struct vs_wqe *receive = vs_receive_queue(there->qp)->open.list;

	if (!message || !receive || !vs_has_lasted(&message->at) || !vs_has_lasted(&receive->at) ||
	    !vs_has_lasted(&there->rtr) || !vs_was_open(here, vs_deadline(here)) ||
	    !vs_was_open(there, vs_deadline(here)) || !polls_in_vain(there->qp->recv_cq, there))
		return false;
	VS_EACH_SUSPECT(check)
		if (check->send->number == message->number)
			return true;
	return false;
}

/* The rank saw its receives flushed, and gave up before it polled the send's own CQ. */
static bool ran_out_unseen(const struct vs_check *check)
{
	const struct vs_connection *here = check->here;
	int64_t least = vs_retry_span(here);
	int64_t waited = here->broke.time - check->send->at.time;

	return least && !here->is_fatal && here->qp->send_cq != here->qp->recv_cq &&
	       waited >= least && waited <= MAX_STRETCH * least;
}

static bool is_lost_below(struct vs_check *check)
{
	const struct vs_connection *here = check->here, *there = check->there;

	if (check->transfer->symptom == VS_TIMED_OUT)
		return !check->transfer->is_late || vs_was_open(there, here->failed.at.time);
	/* The refusal may have a reason among the lost events. */
	if (here->rtr.process->lost || there->rtr.process->lost)
		return false;
	if (here->failed.at.process)
		return here->failed.status == IBV_WC_REM_ACCESS_ERR;
	if (check->transfer->symptom == VS_BROKEN)
		return (vs_hides_error(here) || ran_out_unseen(check)) &&
		       vs_was_open(there, check->send->at.time);
	if (never_arrived(check))
		return true;
	/* A peer whose receives are not seen may lack them, unless it is there to post more. */
	if (vs_receive_queue(there->qp)->is_direct && !polls_in_vain(there->qp->recv_cq, there))
		return false;
	/* One that was found in a ring is a suspect only if it is known not to have arrived. */
	VS_EACH_SUSPECT(check)
		if (check->send->signaled || check->send->is_found)
			return !vs_was_closed(here) && vs_was_open(there, vs_deadline(here)) &&
			       vs_send_has_lasted(here, check->send) &&
			       (polls_in_vain(here->qp->send_cq, here) || sleeps_in_vain(check));
	return false;
}

/* They count for the whole host, so they only add to the picture. */
static void cite_counters(struct vs_node *finding, const struct vs_connection *end)
{
	struct vs_mark at = { .process = end->rtr.process };
	const char *rises = NULL;

	if (!at.process->part || !end->port)
		return;
	VS_EACH_VALUE(struct vs_counter, counter, at.process->part->counters) {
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

static const char *ruled_out(const struct vs_check *check)
{
	if (check->transfer->symptom == VS_REMOTE_ERROR)
		return check->send->at.process ? "a wrong key, range, PD or right" : NULL;
	return vs_text(check->pool,
		       "a wrong QP number, address, PSN or MTU; a peer that was %s; a port seen to "
		       "be down",
		       vs_receive_queue(check->there->qp)->is_direct
			       ? "gone or not ready"
			       : "gone, not ready or out of receives");
}

static void report(const struct vs_check *check)
{
	const struct vs_connection *here = check->here, *there = check->there;
	struct vs_node *finding =
		vs_add_omission(check->graph, VS_FABRIC, check->sender, check->transfer->time);
	bool was_refused = check->transfer->symptom == VS_REMOTE_ERROR;

	finding->confidence = VS_POSSIBLE;
	vs_blame_qp(finding, here->qp);
	vs_blame_qp(finding, there->qp);
	vs_explain(finding, check);
	vs_cite_rtr(finding, there, NULL);
	cite_counters(finding, here);
	cite_counters(finding, there);
	VS_SAY(finding, "a send from %s to %s was %s, though both ends were right",
	       VS_END_NAME(finding, here), VS_END_NAME(finding, there),
	       was_refused ? "refused" : "never acknowledged");
	if (here->confirmed)
		VS_SAY_MORE(finding, " and it had completed %s%s before",
			    here->qp->posts_unseen ? "at least " : "",
			    VS_COUNTED(finding, here->confirmed, "send"));
	if (!vs_has_gaps(here->rtr.process) && !vs_has_gaps(there->rtr.process) &&
	    here->has_attributes)
		finding->ruled_out = ruled_out(check);
	finding->advice = was_refused ? "look for IOMMU or device errors in the peer's kernel log"
				      : CHECK_THE_PATH;
	if (!was_refused && here->has_attributes)
		VS_ADVISE(finding, "%s; the sender has timeout %u and retry_cnt %u",
			  finding->advice, here->timeout, here->retry_cnt);
}

/* The first of several that one other process has sent since the QP's CQ last gave anything. */
static const struct vs_wqe *lost_datagram(const struct vs_qp *qp)
{
	const struct vs_wqe *receive = vs_receive_queue(qp)->open.list, *first = NULL;
	int64_t since = MAX(qp->recv_cq->last_completion.time, qp->state_set.time);
	size_t count = 0;

	VS_EACH_WQE(datagram, qp->inbox) {
		if (!receive || datagram->at.time < MAX(since, receive->at.time) ||
		    datagram->at.process == qp->created.process)
			continue;
		first = first ?: datagram;
		count += datagram->at.process == first->at.process && vs_has_lasted(&datagram->at);
	}
	return count >= MIN_LOST_DATAGRAMS ? first : NULL;
}

static bool is_sound(const struct vs_process *process)
{
	VS_EACH_QP(qp, process)
		if (vs_port_of(qp) && vs_port_of(qp)->down.process)
			return false;
	return vs_is_held(process) && !vs_has_gaps(process) && !vs_trouble_of(process);
}

/* A library's connections often begin with datagrams, which it repeats until they are answered. */
static void examine_datagrams(struct vs_graph *graph, const struct vs_qp *qp)
{
	const struct vs_process *receiver = qp->created.process, *sender;
	const struct vs_wqe *lost = lost_datagram(qp);
	struct vs_node *finding;

	if (!lost || !qp->recv_cq->polling.at.process || !vs_awaits_message(qp) ||
	    !vs_was_open(qp->connection, vs_deadline(qp->connection)))
		return;
	sender = lost->at.process;
	if (!is_sound(receiver) || !is_sound(sender))
		return;
	finding = vs_add_omission(graph, VS_FABRIC, sender, VS_NEVER);
	finding->confidence = VS_POSSIBLE;
	vs_blame(finding, sender);
	vs_blame_qp(finding, qp);
	vs_cite_state(finding, qp, vs_text(finding->pool, "UD QP 0x%x is ready", qp->qpn));
	VS_CITE(finding, &lost->at, "ibv_post_send", "the first that was lost, of %s",
		VS_COUNTED(finding, lost->bytes, "byte"));
	cite_counters(finding, qp->connection);
	vs_explain_wait(finding, sender);
	vs_explain_wait(finding, receiver);
	VS_SAY(finding, "%s kept sending datagrams to %s, and none arrived", sender->name,
	       vs_qp_name(finding->pool, qp));
	finding->ruled_out = "a wrong QP number, address or Q_Key; a peer that had no receive or "
			     "did not poll";
	finding->advice = CHECK_THE_PATH;
}

static void each_rank(struct vs_graph *graph, const struct vs_rank *rank)
{
	VS_EACH_QP(qp, rank->process)
		if (qp->type == IBV_QPT_UD && qp->connection && vs_is_library_qp(qp))
			examine_datagrams(graph, qp);
}

static void conclude(void *notes, const struct vs_state *state, struct vs_graph *graph)
{
	VS_EACH_CHECK(check, graph)
		if (check.there && check.here->qp->type == IBV_QPT_RC && is_lost_below(&check))
			report(&check);
}

const struct vs_analyzer vs_fabric_analyzer = { .each_rank = each_rank, .conclude = conclude };
