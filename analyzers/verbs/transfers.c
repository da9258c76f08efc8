#include "analyzers/verbs/transfers.h"

#include "analyzers/verbs/syndromes.h"
#include "replay/layers/messaging/messaging.h"

#include <string.h>
#include <sys/param.h>

static bool is_suspect(const struct vs_connection *from, const struct vs_wqe *send)
{
	if (from->failed.at.process && !from->failed.of_receive)
		return send->wr_id == from->failed.wr_id && send->at.time < from->failed.at.time;
	return !(from->delivered && vs_no_later(send->number, from->delivered)) &&
	       !vs_is_before(&from->closed, send->at.time) &&
	       !vs_is_before(&from->broke, send->at.time);
}

const struct vs_wqe *vs_next_suspect(const struct vs_connection *from, const struct vs_wqe *after)
{
	const struct vs_wqe *send = after ? after->next : from->stranded.list;

	/* An unreliable send succeeds whether or not it arrives. */
	if (!after && from->qp->type == IBV_QPT_UC && !from->failed.at.process)
		send = from->undelivered.list ?: send;
	while (send && !is_suspect(from, send))
		send = send->next;
	return send;
}

static enum vs_symptom symptom_of(const struct vs_connection *end)
{
	static const enum vs_symptom by_status[] = {
		[IBV_WC_LOC_LEN_ERR] = VS_LOCAL_ERROR,
		[IBV_WC_LOC_QP_OP_ERR] = VS_LOCAL_ERROR,
		[IBV_WC_LOC_PROT_ERR] = VS_LOCAL_ERROR,
		[IBV_WC_LOC_ACCESS_ERR] = VS_LOCAL_ERROR,
		[IBV_WC_MW_BIND_ERR] = VS_LOCAL_ERROR,
		[IBV_WC_REM_INV_REQ_ERR] = VS_REMOTE_ERROR,
		[IBV_WC_REM_ACCESS_ERR] = VS_REMOTE_ERROR,
		[IBV_WC_REM_OP_ERR] = VS_REMOTE_ERROR,
		[IBV_WC_RETRY_EXC_ERR] = VS_TIMED_OUT,
		[IBV_WC_RNR_RETRY_EXC_ERR] = VS_NOT_READY,
	};
	size_t status = end->failed.status;

	if (!end->failed.at.process || end->failed.of_receive)
		return end->broke.process ? VS_BROKEN : VS_SILENT;
	return status < VS_COUNT(by_status) && by_status[status] ? by_status[status] : VS_BROKEN;
}

static bool reported_an_error(const struct vs_connection *end)
{
	const struct vs_trouble *error = &vs_verbs(end->rtr.process)->first_error;

	return end->failed.at.process || (error->at.process && error->qp == end->qp->id);
}

const struct vs_transfer *vs_transfer_of(const struct vs_connection *end)
{
	const struct vs_mark *sign = end->failed.at.process ? &end->failed.at : &end->broke;
	struct vs_state *state = end->rtr.process->job->state;
	struct vs_transfer *transfer = vs_map_get(&state->memos, VS_KEY((uintptr_t)end));
	uint8_t type = end->qp->type;
	bool has_lasted;

	if (transfer)
		return transfer;
	transfer = vs_map_ensure(&state->memos, VS_KEY((uintptr_t)end), sizeof(*transfer));
	transfer->symptom = symptom_of(end);
	transfer->time = MIN(sign->process ? sign->time : VS_NEVER, vs_deadline(end));
	/* A library that got every rank to the end has dealt with its errors. */
	if ((state->all_finalized && vs_is_library_qp(end->qp)) ||
	    (type != IBV_QPT_RC && type != IBV_QPT_UC && type != IBV_QPT_UD))
		return transfer;
	transfer->unseen.at.time = sign->time;
	transfer->send = vs_next_suspect(end, NULL);
	if (!transfer->send && (transfer->symptom > VS_BROKEN || end->dropped.at.process))
		transfer->send = transfer->symptom > VS_BROKEN ? &transfer->unseen : &end->dropped;
	has_lasted = transfer->send && vs_send_has_lasted(end, transfer->send);
	transfer->is_late =
		transfer->symptom == VS_TIMED_OUT && transfer->time < sign->time && !has_lasted;
	transfer->felt = state->is_troubled || reported_an_error(end) ||
			 (end->peer && reported_an_error(end->peer)) ||
			 (state->job->ended_from_outside != VS_NEVER && has_lasted);
	return transfer;
}

struct vs_check vs_check_of(struct vs_graph *graph, const struct vs_connection *sender)
{
	return (struct vs_check){
		graph,	&graph->pool, vs_transfer_of(sender),	   sender->rtr.process,
		sender, sender->peer, vs_transfer_of(sender)->send
	};
}

bool vs_next_check(struct vs_check *check)
{
	const struct vs_verbs_job *verbs = vs_verbs_job(check->graph->state->job);

	for (size_t i = check->here ? check->here->number + 1 : 0; i < verbs->connections.len;
	     i++) {
		*check = vs_check_of(check->graph, verbs->connections.at[i]);
		if (check->send && check->transfer->felt)
			return true;
	}
	return false;
}

void vs_cite_request(struct vs_node *finding, const struct vs_wqe *request, const char *call,
		     const char *text)
{
	struct vs_mark at = request->at;

	at.time = request->is_found ? request->found : at.time;
	vs_cite(finding, &at, request->is_found ? VS_SEND_RING : call, text);
}

void vs_cite_send(struct vs_node *finding, const struct vs_qp *qp, const struct vs_wqe *send)
{
	vs_cite_request(finding, send, "ibv_post_send", vs_send_text(finding->pool, qp, send));
}

void vs_cite_rtr(struct vs_node *finding, const struct vs_connection *end, const char *detail)
{
	VS_CITE(finding, &end->rtr, vs_call_via(VS_EV_qp_modify, end->via), "QP 0x%x -> RTR%s%s",
		end->qp->qpn, detail ? ", " : "", detail ?: "");
}

void vs_cite_state(struct vs_node *finding, const struct vs_qp *qp, const char *text)
{
	vs_cite(finding, qp->state_set.process ? &qp->state_set : &qp->created,
		qp->state_set.process ? vs_moved_by(qp) : vs_made_by(qp), text);
}

void vs_cite_errors(struct vs_node *finding, const struct vs_connection *end)
{
	const struct vs_failure *failed = &end->failed;
	const char *syndrome =
		vs_join(finding->pool, failed->syndrome, ", ",
			vs_syndrome_text(finding->pool, end->qp, failed->vendor_err));

	if (failed->at.process)
		VS_CITE(finding, &failed->at, "completion", "%s on QP 0x%x%s%s",
			vs_wc_status_name(failed->status), end->qp->qpn, syndrome ? ", " : "",
			syndrome ?: "");
	else if (end->broke.process)
		VS_CITE(finding, &end->broke, end->broke_call, "%s on QP 0x%x", end->broke_sign,
			end->qp->qpn);
}

/* A runtime's calls wait for its own connections. A program may watch memory instead of a CQ. */
static void link_end(struct vs_node *node, const struct vs_connection *end)
{
	const struct vs_wqe *send =
		vs_transfer_of(end)->send ?: vs_transfer_of(end->peer ?: end)->send;
	const struct vs_process *process = end->rtr.process;
	const struct vs_rank *rank = vs_rank_of(process);
	bool is_awaited = vs_waits_on(process, end->qp->send_cq) || vs_awaits_message(end->qp);

	vs_blame(node, process);
	vs_cite_errors(node, end);
	if (!rank || (!rank->waits.all.len && vs_is_library_qp(end->qp)))
		return;
	if (rank->status == VS_DIED && !rank->gave_up) {
		if (process->ending.said.process && send && send->at.time < rank->until &&
		    !vs_has_survived(process, send->at.time))
			vs_link(node, rank->end, VS_GUESS,
				"the rank may have timed out on that traffic");
		return;
	}
	VS_EACH(wait, rank->waits.all)
		is_awaited |=
			wait->at.in_call ? vs_is_library_qp(end->qp) : vs_is_wait(wait, VS_RETRIES);
	vs_link(node, rank->node, is_awaited ? VS_FACT : VS_GUESS,
		is_awaited ? "the rank waits for that traffic"
			   : "the rank may depend on that traffic");
}

struct vs_node *vs_connection_node(struct vs_graph *graph, const struct vs_connection *connection)
{
	const struct vs_connection *peer = connection ? connection->peer : NULL;
	struct vs_node *node;

	peer = peer && peer->peer == connection ? peer : NULL;
	if (!connection || (peer && peer->number < connection->number))
		return peer ? vs_connection_node(graph, peer) : NULL;
	node = vs_node_for(graph, connection);
	if (node->summary)
		return node;
	node->time =
		MIN(vs_transfer_of(connection)->time, vs_transfer_of(peer ?: connection)->time);
	VS_SAY(node, "traffic %s %s did not get through", peer ? "between" : "of",
	       vs_join(node->pool, VS_END_NAME(node, connection), " and ",
		       peer ? VS_END_NAME(node, peer) : NULL));
	link_end(node, connection);
	if (peer)
		link_end(node, peer);
	return node;
}

/* Flushes and the like come with any teardown, so they count only if the rank then gives up. */
const struct vs_trouble *vs_trouble_of(const struct vs_process *process)
{
	const struct vs_trouble *last = &vs_verbs(process)->last_failure;
	const struct vs_end *end = &process->ending;

	if (vs_verbs(process)->first_error.at.process)
		return &vs_verbs(process)->first_error;
	if (!vs_has_died(process) || !last->at.process || !end->said.process)
		return NULL;
	/* In a runtime, it must be the failing call that ends the job. */
	if (end->said.in_call)
		return end->is_asked_for || end->said.call_site != last->at.call_site ? NULL : last;
	return last->at.is_nested ? NULL : last;
}

struct vs_node *vs_error_node(struct vs_graph *graph, const struct vs_process *process)
{
	return vs_rank_of(process) && vs_trouble_of(process)
		       ? vs_node_for(graph, &process->first_error)
		       : NULL;
}

void vs_explain_wait(struct vs_node *finding, const struct vs_process *process)
{
	vs_link(finding, vs_rank_node(process), VS_ACCOUNT, "it would hold the rank up");
}

void vs_explain(struct vs_node *finding, const struct vs_check *check)
{
	if (check->send)
		vs_cite_send(finding, check->here->qp, check->send);
	vs_link(finding, vs_connection_node(check->graph, check->here), VS_ACCOUNT,
		"that stops a request on its way");
	if (finding->is_unfelt && vs_is_held(check->sender))
		vs_explain_wait(finding, check->sender);
	if (finding->is_unfelt && check->there && vs_is_held(check->there->rtr.process))
		vs_explain_wait(finding, check->there->rtr.process);
}

struct vs_node *vs_add_omission(struct vs_graph *graph, enum vs_kind kind,
				const struct vs_process *process, int64_t time)
{
	int64_t deadline = vs_group_of(process)->deadline;
	struct vs_node *finding = vs_add_fault(graph, kind, MIN(time, deadline));

	finding->is_tentative = true;
	finding->is_unfelt = time >= deadline;
	vs_doubt(finding, finding->is_unfelt);
	return finding;
}

void vs_blame_qp(struct vs_node *finding, const struct vs_qp *qp)
{
	vs_blame(finding, qp->created.process);
	VS_PUSH(finding->places,
		(struct vs_place){ qp->created.process, qp->device ? qp->device->name : NULL,
				   qp->port, qp });
}

void vs_may_be_clean_up(struct vs_node *finding, const struct vs_mark *act, int64_t shown)
{
	finding->time = act->time;
	finding->reacts = VS_TO_GROUP;
	if (vs_has_died(act->process) && vs_rank_of(act->process)->until < shown &&
	    act->process->progress < act->time)
		vs_link(vs_end_node(act->process), finding, VS_GUESS,
			"the rank was on its way out");
}

bool vs_was_open(const struct vs_connection *end, int64_t time)
{
	const struct vs_rank *rank = vs_rank_of(end->rtr.process);

	return !vs_is_before(&end->closed, time) && !vs_is_before(&end->broke, time) &&
	       !(rank && rank->status != VS_ALIVE && rank->until < time);
}

const struct vs_connection *vs_open_connection(const struct vs_qp *qp)
{
	const struct vs_connection *last = vs_last_connection(qp);

	return last && (last->closed.process ? !vs_was_closed(last) : last == qp->connection)
		       ? last
		       : NULL;
}

bool vs_hides_error(const struct vs_connection *end)
{
	return strcmp(end->broke_call, "completion") != 0 &&
	       !vs_verbs(end->rtr.process)->first_error.at.process;
}

static bool may_have_overrun(const struct vs_cq *cq)
{
	return cq->overrun.process || cq->overfull.process;
}

bool vs_broke_by_itself(const struct vs_connection *end)
{
	const struct vs_connection *peer = end ? end->peer : NULL;

	if (!end || !end->is_fatal || end->failed.at.process ||
	    (!end->has_attributes && end->qp->type != IBV_QPT_UD))
		return false;
	/* A responder also breaks when it refuses a request, and what broke it may be lost. */
	return !(peer && symptom_of(peer) == VS_REMOTE_ERROR) && !end->rtr.process->lost &&
	       !may_have_overrun(end->qp->send_cq) && !may_have_overrun(end->qp->recv_cq) &&
	       !vs_has_survived(end->rtr.process, end->broke.time);
}

/* A runtime that waits polls all its CQs, also those whose polls are not seen. */
static bool is_polled_by_runtime(const struct vs_cq *cq, int64_t time)
{
	if (cq->is_direct && vs_is_out_of_view(cq))
		return cq->created.is_nested;
	return vs_polling_at(&cq->polling, time) && cq->polling.at.is_nested;
}

bool vs_waits_on(const struct vs_process *process, const struct vs_cq *cq)
{
	const struct vs_rank *rank = vs_rank_of(process);

	if (!vs_is_held(process))
		return false;
	VS_EACH(wait, rank->waits.all)
		if (vs_watches(wait, cq) ||
		    (wait->at.in_call && is_polled_by_runtime(cq, rank->until)))
			return true;
	return false;
}

bool vs_found_no_transport(const struct vs_process *process)
{
	if (!vs_has_died(process) || !process->ending.said.process)
		return false;
	VS_EACH_QP(qp, process)
		if (qp->connections.len &&
		    (qp->type != IBV_QPT_UD || qp->sends.accepted || qp->posts_unseen))
			return false;
	VS_EACH_LIBRARY(library) {
		const struct vs_messaging_error *error = &vs_messaging(library, process)->error;

		if (error->at.process && error->failure == VS_FAILED_UNREACHABLE &&
		    process->progress < error->at.time)
			return true;
	}
	return false;
}
