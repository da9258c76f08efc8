#include "analyzers/verbs/transfers.h"

#include "analyzers/verbs/syndromes.h"
#include "replay/model/describe.h"
#include "tracepoints/schema.h"

struct vs_transfer *vs_transfer_of(const struct vs_state *state,
				   const struct vs_connection *connection)
{
	return &state->transfers[connection->number];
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
	const struct vs_trouble *error = &connection->rtr.process->verbs->first_error;

	return connection->failed.at.process ||
	       (error->at.process && error->qp == connection->qp->id);
}

static void assess(const struct vs_state *state, struct vs_transfer *transfer, bool troubled)
{
	const struct vs_connection *connection = transfer->connection;
	const struct vs_mark *sign =
		connection->failed.at.process ? &connection->failed.at : &connection->broke;
	uint8_t type = connection->qp->type;

	transfer->symptom = symptom_of(connection);
	transfer->time =
		sign->process && sign->time < state->deadline ? sign->time : state->deadline;
	/* An MPI library that got every rank to the end has dealt with its errors. */
	if (state->all_finalized ||
	    (type != IBV_QPT_RC && type != IBV_QPT_UC && type != IBV_QPT_UD))
		return;
	transfer->send = vs_next_suspect(transfer, NULL);
	if (!transfer->send && transfer->symptom > VS_BROKEN) {
		transfer->unseen.at.time = sign->time;
		transfer->send = &transfer->unseen;
	}
	if (!transfer->send && connection->dropped.at.process)
		transfer->send = &connection->dropped;
	transfer->felt = troubled || reported_an_error(connection) ||
			 (connection->peer && reported_an_error(connection->peer)) ||
			 (state->job->ended_from_outside != VS_NEVER && transfer->send &&
			  vs_has_lasted(state, transfer->send->at.time));
}

void vs_find_harms(struct vs_state *state)
{
	const struct vs_verbs_job *verbs = state->job->verbs;
	bool troubled = vs_is_troubled(state);

	state->transfers = vs_alloc(verbs->connections.len, sizeof(*state->transfers));
	for (size_t i = 0; i < verbs->connections.len; i++) {
		state->transfers[i].connection = verbs->connections.at[i];
		assess(state, &state->transfers[i], troubled);
	}
}

bool vs_next_check(struct vs_check *check)
{
	const struct vs_state *state = check->state;
	const struct vs_transfer *end = state->transfers + state->job->verbs->connections.len;

	check->transfer = check->transfer ? check->transfer + 1 : state->transfers;
	while (check->transfer < end && (!check->transfer->send || check->transfer->explained))
		check->transfer++;
	check->send = check->transfer < end ? check->transfer->send : NULL;
	return check->send;
}

static void cite_errors(struct vs_finding *finding, const struct vs_connection *connection)
{
	const struct vs_failure *failed = &connection->failed;
	struct vs_pool *pool = &finding->verdict->pool;
	const struct vs_qp *qp = connection->qp;

	if (failed->at.process)
		vs_cite(finding, &failed->at, "completion",
			vs_join(pool,
				vs_text(pool, "%s on QP 0x%x", vs_wc_status_name(failed->status),
					qp->qpn),
				", ", vs_syndrome_text(pool, qp->device, failed->vendor_err)));
	else if (connection->broke.process)
		vs_cite(finding, &connection->broke, connection->broke_call,
			vs_text(pool, "%s on QP 0x%x", connection->broke_sign, qp->qpn));
}

void vs_explain(struct vs_finding *finding, const struct vs_check *check)
{
	const struct vs_connection *connection = check->transfer->connection;

	check->transfer->explained = true;
	if (check->send)
		vs_cite(finding, &check->send->at, "ibv_post_send",
			vs_send_text(check->pool, connection->qp, check->send));
	cite_errors(finding, connection);
	if (connection->peer)
		cite_errors(finding, connection->peer);
}

struct vs_finding *vs_find_lapse(const struct vs_state *state, struct vs_verdict *verdict,
				 const char *kind, const char *reason, int64_t time)
{
	bool is_quiet = time >= state->deadline;
	struct vs_finding *finding = vs_find(
		verdict, kind, reason, is_quiet && !state->someone_gave_up ? VS_FALLBACK : VS_LAPSE,
		is_quiet ? state->deadline : time);

	finding->is_quiet = is_quiet;
	vs_doubt(finding, is_quiet);
	return finding;
}

bool vs_was_open(const struct vs_state *state, const struct vs_connection *connection, int64_t time)
{
	const struct vs_rank *rank = vs_rank_of(state, connection->rtr.process);

	return !(connection->closed.process && connection->closed.time < time) &&
	       !(connection->broke.process && connection->broke.time < time) &&
	       !(rank && rank->status != VS_ALIVE && rank->until < time);
}

bool vs_was_closed(const struct vs_state *state, const struct vs_connection *connection)
{
	return connection->closed.process && connection->closed.time <= state->deadline;
}

const struct vs_connection *vs_open_connection(const struct vs_state *state, const struct vs_qp *qp)
{
	const struct vs_connection *last = vs_last_connection(qp);

	return last && (last->closed.process ? !vs_was_closed(state, last) : last == qp->connection)
		       ? last
		       : NULL;
}

bool vs_was_clean_up(const struct vs_state *state, const struct vs_mark *act, int64_t transfer)
{
	const struct vs_rank *rank = vs_rank_of(state, act->process);

	return state->first_error < act->time || state->first_death < act->time ||
	       (rank && rank->status == VS_DIED && rank->until < transfer &&
		rank->until - act->time < VS_LEAVING);
}

bool vs_waits_on(const struct vs_state *state, const struct vs_process *process,
		 const struct vs_cq *cq)
{
	const struct vs_rank *rank = vs_rank_of(state, process);

	if (!vs_is_held(rank))
		return false;
	VS_EACH(wait, rank->waits.all)
		if (wait->cq == cq || (wait->call && vs_polling_at(&cq->polling, rank->until)) ||
		    (wait->for_cq_event && cq->channel &&
		     (!wait->channel || wait->channel == cq->channel)))
			return true;
	return false;
}
