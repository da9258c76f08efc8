#include "analyzers/verbs/transfers.h"

#include "analyzers/verbs/syndromes.h"
#include "tracepoints/schema.h"

#include <sys/param.h>

int64_t vs_deadline(const struct vs_connection *connection)
{
	return vs_group_of(connection->rtr.process)->deadline;
}

bool vs_send_has_lasted(const struct vs_connection *connection, const struct vs_wqe *send)
{
	return vs_has_lasted(
		&(struct vs_mark){ .process = connection->rtr.process, .time = send->at.time });
}

static bool is_suspect(const struct vs_connection *connection, const struct vs_wqe *send)
{
	const struct vs_failure *failed = &connection->failed;

	if (failed->at.process && !failed->of_receive)
		return send->wr_id == failed->wr_id && send->at.time < failed->at.time;
	if (connection->delivered && vs_no_later(send->number, connection->delivered))
		return false;
	return !(connection->closed.process && connection->closed.time < send->at.time) &&
	       !(connection->broke.process && connection->broke.time < send->at.time);
}

const struct vs_wqe *vs_next_suspect(const struct vs_transfer *transfer, const struct vs_wqe *after)
{
	const struct vs_connection *connection = transfer->connection;
	const struct vs_wqe *send = after ? after->next : connection->stranded.list;

	/* An unreliable send succeeds whether or not it arrives. */
	if (!after && connection->qp->type == IBV_QPT_UC && !connection->failed.at.process)
		send = connection->undelivered.list ?: send;
	while (send && !is_suspect(connection, send))
		send = send->next;
	return send;
}

static enum vs_symptom symptom_of(const struct vs_connection *connection)
{
	if (!connection->failed.at.process || connection->failed.of_receive)
		return connection->broke.process ? VS_BROKEN : VS_SILENT;
	switch (connection->failed.status) {
	case IBV_WC_LOC_LEN_ERR:
	case IBV_WC_LOC_QP_OP_ERR:
	case IBV_WC_LOC_PROT_ERR:
	case IBV_WC_LOC_ACCESS_ERR:
	case IBV_WC_MW_BIND_ERR:
		return VS_LOCAL_ERROR;
	case IBV_WC_REM_INV_REQ_ERR:
	case IBV_WC_REM_ACCESS_ERR:
	case IBV_WC_REM_OP_ERR:
		return VS_REMOTE_ERROR;
	case IBV_WC_RETRY_EXC_ERR:
		return VS_TIMED_OUT;
	case IBV_WC_RNR_RETRY_EXC_ERR:
		return VS_NOT_READY;
	default:
		return VS_BROKEN;
	}
}

static bool reported_an_error(const struct vs_connection *connection)
{
	const struct vs_trouble *error = &vs_verbs(connection->rtr.process)->first_error;

	return connection->failed.at.process ||
	       (error->at.process && error->qp == connection->qp->id);
}

static void assess(const struct vs_state *state, struct vs_transfer *transfer)
{
	const struct vs_connection *connection = transfer->connection;
	const struct vs_mark *sign =
		connection->failed.at.process ? &connection->failed.at : &connection->broke;
	uint8_t type = connection->qp->type;

	transfer->symptom = symptom_of(connection);
	transfer->time = MIN(sign->process ? sign->time : VS_NEVER, vs_deadline(connection));
	/* A library that got every rank to the end has dealt with its errors. */
	if ((state->all_finalized && vs_is_library_qp(connection->qp)) ||
	    (type != IBV_QPT_RC && type != IBV_QPT_UC && type != IBV_QPT_UD))
		return;
	transfer->send = vs_next_suspect(transfer, NULL);
	if (!transfer->send && transfer->symptom > VS_BROKEN) {
		transfer->unseen.at.time = sign->time;
		transfer->send = &transfer->unseen;
	}
	if (!transfer->send && connection->dropped.at.process)
		transfer->send = &connection->dropped;
	transfer->is_late = transfer->send && transfer->symptom == VS_TIMED_OUT &&
			    transfer->time < sign->time &&
			    !vs_send_has_lasted(connection, transfer->send);
	transfer->felt = state->is_troubled || reported_an_error(connection) ||
			 (connection->peer && reported_an_error(connection->peer)) ||
			 (state->job->ended_from_outside != VS_NEVER && transfer->send &&
			  vs_send_has_lasted(connection, transfer->send));
}

const struct vs_transfer *vs_transfer_of(const struct vs_connection *connection)
{
	bool is_new;
	struct vs_transfer *transfer = vs_memo_for(connection->rtr.process->job->state, connection,
						   sizeof(*transfer), &is_new);

	transfer->connection = connection;
	if (is_new)
		assess(connection->rtr.process->job->state, transfer);
	return transfer;
}

struct vs_check vs_check_of(struct vs_graph *graph, const struct vs_connection *sender)
{
	const struct vs_transfer *transfer = vs_transfer_of(sender);

	return (struct vs_check){ graph,  &graph->pool, transfer,
				  sender, sender->peer, transfer->send };
}

bool vs_next_check(struct vs_check *check)
{
	const struct vs_verbs_job *verbs = vs_verbs_job(check->graph->state->job);
	size_t next = check->here ? check->here->number + 1 : 0;

	for (check->send = NULL; !check->send && next < verbs->connections.len; next++)
		*check = vs_check_of(check->graph, verbs->connections.at[next]);
	return check->send;
}

static void cite_errors(struct vs_node *finding, const struct vs_connection *connection)
{
	const struct vs_failure *failed = &connection->failed;
	struct vs_pool *pool = finding->pool;
	const struct vs_qp *qp = connection->qp;

	if (failed->at.process)
		vs_cite(finding, &failed->at, "completion",
			vs_join(pool,
				vs_text(pool, "%s on QP 0x%x", vs_wc_status_name(failed->status),
					qp->qpn),
				", ", vs_syndrome_text(pool, qp->device, failed->vendor_err)));
	else if (connection->broke.process)
		VS_CITE(finding, &connection->broke, connection->broke_call, "%s on QP 0x%x",
			connection->broke_sign, qp->qpn);
}

/* A program may watch memory instead of a CQ. */
static bool has_stuck_send(const struct vs_connection *end, const struct vs_rank *rank)
{
	const struct vs_wqe *send = vs_transfer_of(end)->send;

	if (!send && end->peer)
		send = vs_transfer_of(end->peer)->send;
	return send && send->at.time < rank->until &&
	       !vs_has_survived(rank->process, send->at.time);
}

/* A runtime's calls wait for its own connections. */
static void link_end(struct vs_node *node, const struct vs_connection *end)
{
	const struct vs_process *process = end->rtr.process;
	const struct vs_rank *rank = vs_rank_of(process);
	bool is_awaited =
		vs_waits_on(process, end->qp->send_cq) || vs_waits_on(process, end->qp->recv_cq);

	vs_blame(node, process);
	cite_errors(node, end);
	if (!rank || (!rank->waits.all.len && vs_is_library_qp(end->qp)))
		return;
	if (rank->status == VS_DIED && !rank->gave_up) {
		if (process->ending.said.process && has_stuck_send(end, rank))
			vs_link(node, vs_end_node(node->graph, process), VS_GUESS,
				"the rank may have timed out on that traffic");
		return;
	}
	VS_EACH(wait, rank->waits.all)
		is_awaited |=
			wait->at.in_call ? vs_is_library_qp(end->qp) : vs_is_wait(wait, VS_RETRIES);
	vs_link(node, vs_rank_node(node->graph, process), is_awaited ? VS_FACT : VS_GUESS,
		is_awaited ? "the rank waits for that traffic"
			   : "the rank may depend on that traffic");
}

struct vs_node *vs_connection_node(struct vs_graph *graph, const struct vs_connection *connection)
{
	const struct vs_connection *peer =
		connection->peer && connection->peer->peer == connection ? connection->peer : NULL;
	const struct vs_connection *first =
		peer && peer->number < connection->number ? peer : connection;
	const struct vs_connection *second = first == connection ? peer : connection;
	struct vs_pool *pool = &graph->pool;
	bool is_new;
	struct vs_node *node = vs_node_for(graph, first, 0, &is_new);

	if (!is_new)
		return node;
	node->time = MIN(vs_transfer_of(first)->time, vs_transfer_of(second ?: first)->time);
	node->summary = second ? vs_text(pool, "traffic between %s and %s did not get through",
					 vs_qp_name(pool, first->qp), vs_qp_name(pool, second->qp))
			       : vs_text(pool, "traffic of %s did not get through",
					 vs_qp_name(pool, first->qp));
	link_end(node, first);
	if (second)
		link_end(node, second);
	return node;
}

/* Flushes and the like come with any teardown, so they count only if the rank then gives up. */
const struct vs_trouble *vs_trouble_of(const struct vs_rank *rank)
{
	const struct vs_verbs_process *verbs = vs_verbs(rank->process);
	const struct vs_trouble *last = &verbs->last_failure;
	const struct vs_end *end = &rank->process->ending;

	if (verbs->first_error.at.process)
		return &verbs->first_error;
	if (rank->status != VS_DIED || !last->at.process || !end->said.process)
		return NULL;
	/* In a runtime, it must be the failing call that ends the job. */
	if ((last->at.is_nested || end->said.in_call) &&
	    (!end->said.in_call || end->is_asked_for || end->said.call_site != last->at.call_site))
		return NULL;
	return last;
}

struct vs_node *vs_error_node(struct vs_graph *graph, const struct vs_process *process)
{
	const struct vs_rank *rank = vs_rank_of(process);

	return rank && vs_trouble_of(rank) ? vs_node_for(graph, &process->first_error, 0, NULL)
					   : NULL;
}

void vs_explain_wait(struct vs_node *finding, const struct vs_process *process)
{
	vs_link(finding, vs_rank_node(finding->graph, process), VS_ACCOUNT,
		"it would hold the rank up");
}

void vs_explain(struct vs_node *finding, const struct vs_check *check)
{
	const struct vs_connection *here = check->here;
	const struct vs_connection *ends[] = { here, here->peer };

	if (check->send)
		vs_cite(finding, &check->send->at, "ibv_post_send",
			vs_send_text(check->pool, here->qp, check->send));
	vs_link(finding, vs_connection_node(check->graph, here), VS_ACCOUNT,
		"that stops a request on its way");
	for (size_t i = 0; finding->is_unfelt && i < VS_COUNT(ends); i++)
		if (ends[i] && vs_is_held(vs_rank_of(ends[i]->rtr.process)))
			vs_explain_wait(finding, ends[i]->rtr.process);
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
	const struct vs_rank *rank = vs_rank_of(act->process);

	finding->time = act->time;
	finding->reacts = VS_TO_GROUP;
	if (rank && rank->status == VS_DIED && rank->until < shown &&
	    act->process->progress < act->time)
		vs_link(vs_end_node(finding->graph, act->process), finding, VS_GUESS,
			"the rank was on its way out");
}

bool vs_was_open(const struct vs_connection *connection, int64_t time)
{
	const struct vs_rank *rank = vs_rank_of(connection->rtr.process);

	return !(connection->closed.process && connection->closed.time < time) &&
	       !(connection->broke.process && connection->broke.time < time) &&
	       !(rank && rank->status != VS_ALIVE && rank->until < time);
}

bool vs_was_closed(const struct vs_connection *connection)
{
	return connection->closed.process && connection->closed.time <= vs_deadline(connection);
}

const struct vs_connection *vs_open_connection(const struct vs_qp *qp)
{
	const struct vs_connection *last = vs_last_connection(qp);

	return last && (last->closed.process ? !vs_was_closed(last) : last == qp->connection)
		       ? last
		       : NULL;
}

bool vs_waits_on(const struct vs_process *process, const struct vs_cq *cq)
{
	const struct vs_rank *rank = vs_rank_of(process);

	if (!vs_is_held(rank))
		return false;
	VS_EACH(wait, rank->waits.all)
		if (vs_watches(wait, cq) ||
		    (wait->at.in_call && vs_polling_at(&cq->polling, rank->until) &&
		     cq->polling.at.is_nested))
			return true;
	return false;
}
