/*
 * Joins completions to posts, and receives to the peer's sends. A wr_id need not be unique, so this
 * goes by the order of the queue; a completion retires the unsignaled sends before it.
 */
#include "replay/layers/verbs/verbs.h"

#include "tracepoints/schema.h"

#define SILENCE (5 * (int64_t)VS_MS)

/*
 * An unsignaled request completes too, if it fails. One from before a gap may have completed in
 * it, so for an error a later one with the same wr_id is the better guess.
 */
static struct vs_wqe *find(const struct vs_queue *queue, const struct vs_ev_completion *completion)
{
	struct vs_wqe *first = NULL;

	for (struct vs_wqe *wqe = queue->open.list; wqe; wqe = wqe->next) {
		if (wqe->wr_id != completion->wr_id || !(wqe->signaled || completion->status))
			continue;
		if (!completion->status || wqe->at.time >= wqe->at.process->intact_since)
			return wqe;
		first = first ?: wqe;
	}
	return first;
}

static bool only_sends_have(unsigned status)
{
	return status >= IBV_WC_REM_INV_REQ_ERR && status <= IBV_WC_RNR_RETRY_EXC_ERR;
}

static bool is_send(struct vs_qp *qp, const struct vs_ev_completion *completion)
{
	const struct vs_connection *peer = qp->connection ? qp->connection->peer : NULL;
	const struct vs_wqe *send;

	if (qp->send_cq != qp->recv_cq)
		return completion->cq == qp->send_cq->id;
	if (!completion->status)
		return !(completion->opcode & IBV_WC_RECV);
	send = find(&qp->sends, completion);
	if (only_sends_have(completion->status) || !send)
		return only_sends_have(completion->status);
	/* Both queues may use this wr_id. An unsignaled send has most likely succeeded long ago. */
	return send->signaled || !find(vs_receive_queue(qp), completion) ||
	       !(peer ? peer->undelivered.count : qp->inbox.count);
}

static struct vs_qp *qp_of(struct vs_verbs_process *verbs, const struct vs_cq *cq,
			   const struct vs_ev_completion *completion)
{
	if (completion->qpn != VS_NOT_REPORTED)
		return vs_map_get(&verbs->qps_by_qpn, VS_KEY(completion->qpn, completion->cq));
	VS_EACH(qp, cq->qps)
		if (find(is_send(*qp, completion) ? &(*qp)->sends : vs_receive_queue(*qp),
			 completion))
			return *qp;
	return NULL;
}

/* Payloads are not recorded. A resend may have a new header, so it is known by its last byte. */
static void note_echo(struct vs_qp *qp, const struct vs_wqe *send, const struct vs_mark *polled)
{
	struct vs_echo *echo = vs_map_ensure(
		&qp->echoes, VS_KEY(send->at.process->number, send->ordinal), sizeof(*echo));
	const struct vs_process *process = polled->process;
	size_t i = 0;

	if (!echo->count || (vs_is_library_qp(qp) ? process->progress : qp->sends.latest.at.time) >
				    echo->first_polled.time)
		*echo = (struct vs_echo){ .first_polled = *polled };
	while (i < echo->kind_count &&
	       (echo->kinds[i].part[0] != send->end || echo->kinds[i].part[1] != send->bytes))
		i++;
	if (i < echo->kind_count && polled->time - echo->latest_polled.time > SILENCE) {
		echo->repeats++;
		echo->repeat = *send;
	} else if (i == echo->kind_count && i < VS_ECHO_KINDS) {
		echo->kinds[echo->kind_count++] = VS_KEY(send->end, send->bytes);
	}
	echo->count++;
	echo->latest_polled = *polled;
}

static struct vs_mark take_datagram(struct vs_qp *qp, const struct vs_ev_completion *completion,
				    const struct vs_mark *at)
{
	for (struct vs_wqe *wqe = qp->inbox.list; wqe; wqe = wqe->next) {
		struct vs_mark send = wqe->at;

		if ((completion->src_qp != VS_NOT_REPORTED && wqe->ordinal != completion->src_qp) ||
		    (completion->byte_len != VS_NOT_REPORTED &&
		     wqe->bytes + VS_GRH_BYTES != completion->byte_len))
			continue;
		note_echo(qp, wqe, at);
		vs_wqes_drop(&qp->inbox, wqe);
		if (!qp->inbox.count)
			qp->unwelcome.at.process = NULL;
		return send;
	}
	return (struct vs_mark){ 0 };
}

/* The n-th receive that a connection completes took the n-th message of its peer. */
static struct vs_mark take_message(struct vs_connection *here)
{
	struct vs_wqes *sent = here->peer ? &here->peer->undelivered : NULL;
	struct vs_mark send = { 0 };
	bool has_gaps =
		sent && (vs_has_gaps(here->rtr.process) || vs_has_gaps(here->peer->rtr.process));

	here->received++;
	if (sent)
		here->peer->rtr.process->heard = here->rtr.process->latest.time;
	/* Counts that began anew after a gap err by the messages that were then in flight. */
	if (has_gaps && !sent->list)
		here->received = here->peer->messages;
	while (sent && sent->list && vs_no_later(sent->list->ordinal, here->received)) {
		if (sent->list->ordinal == here->received && !has_gaps)
			send = sent->list->at;
		here->peer->delivered = sent->list->number;
		vs_wqes_drop(sent, sent->list);
	}
	if (sent && !sent->count)
		here->qp->unwelcome.at.process = NULL;
	return send;
}

static void note_error(const struct vs_qp *qp, const struct vs_ev_completion *completion,
		       const struct vs_mark *at)
{
	struct vs_verbs_process *verbs = vs_verbs(at->process);
	bool is_flush = completion->status == IBV_WC_WR_FLUSH_ERR;

	verbs->flushes += is_flush;
	if (!is_flush || !verbs->last_failure.at.process)
		vs_note_failure(at, "completion", qp ? qp->id : 0, "%s on QP 0x%x",
				vs_wc_status_name(completion->status),
				qp ? qp->qpn : completion->qpn);
	if (!is_flush)
		vs_note_error(at->process);
}

static void fail(struct vs_qp *qp, bool sent, struct vs_wqe *wqe,
		 const struct vs_ev_completion *completion, const struct vs_mark *at)
{
	struct vs_connection *connection = qp->connection;

	if (connection && !connection->failed.at.process &&
	    completion->status != IBV_WC_WR_FLUSH_ERR) {
		connection->failed = (struct vs_failure){ .at = *at,
							  .status = completion->status,
							  .vendor_err = completion->vendor_err,
							  .wr_id = completion->wr_id,
							  .of_receive = !sent };
		if (wqe && !sent)
			connection->failed.receive = *wqe;
	}
	vs_break_qp(qp, at, "completion", vs_wc_status_name(completion->status));
	/* A library may abort at the flush before its other thread has read the event. */
	if (completion->status == IBV_WC_WR_FLUSH_ERR && vs_is_library_qp(qp) &&
	    (sent || qp->type == IBV_QPT_UD))
		vs_note_fatal(qp);
	if (wqe && sent)
		vs_wqes_move(&qp->sends.open, wqe, connection ? &connection->stranded : NULL);
	else if (wqe && qp->srq)
		vs_wqes_drop(&qp->srq->queue.open, wqe);
	else if (wqe)
		vs_wqes_move(&qp->receives.open, wqe, connection ? &connection->unfilled : NULL);
}

void vs_fail_unseen(struct vs_qp *qp, const struct vs_failure *failure)
{
	struct vs_ev_completion completion = { .status = failure->status,
					       .vendor_err = failure->vendor_err,
					       .wr_id = failure->wr_id };
	bool is_first = qp->connection && !qp->connection->failed.at.process;

	note_error(qp, &completion, &failure->at);
	fail(qp, !failure->of_receive, NULL, &completion, &failure->at);
	if (is_first)
		qp->connection->failed.syndrome = failure->syndrome;
}

static void note_completed(struct vs_queue *queue)
{
	queue->completed++;
	if (queue->open.count)
		return;
	if (queue->peak > queue->drained)
		queue->drained = queue->peak;
	queue->peak = 0;
}

static void finish_send(struct vs_qp *qp, const struct vs_wqe *wqe, int64_t time)
{
	if (wqe && vs_fetches(wqe))
		vs_note_filled(qp, &qp->sends, wqe, wqe->bytes, time);
	if (qp->connection) {
		qp->connection->confirmed++;
		if (wqe && qp->type == IBV_QPT_RC)
			qp->connection->acknowledged = wqe->number;
	}
	qp->untimely.at.process = NULL;
	if (wqe)
		vs_wqes_move(&qp->sends.open, wqe, NULL);
	note_completed(&qp->sends);
}

static void finish_receive(struct vs_qp *qp, struct vs_wqe *wqe,
			   const struct vs_ev_completion *completion, const struct vs_mark *at)
{
	struct vs_mark *send = &at->process->job->joined.send;
	struct vs_queue *queue = vs_receive_queue(qp);

	qp->received++;
	if (qp->type == IBV_QPT_UD)
		*send = take_datagram(qp, completion, at);
	else if (qp->connection)
		*send = take_message(qp->connection);
	/* Its memory may have gone while it was posted. */
	if (wqe && send->process && completion->opcode == IBV_WC_RECV && completion->byte_len)
		vs_use_key(&(struct vs_access){ at->process, NULL, VS_LOCAL, wqe->local, 0,
						send->time },
			   at, "completion");
	if (wqe && completion->opcode == IBV_WC_RECV && completion->byte_len != VS_NOT_REPORTED)
		vs_note_filled(qp, queue, wqe, completion->byte_len, at->time);
	queue->is_partial &= !wqe;
	/* The QPs of an SRQ take its receives in order, but complete them in any. */
	if (wqe && qp->srq)
		vs_wqes_drop(&queue->open, wqe);
	else if (wqe)
		vs_wqes_move(&queue->open, wqe, NULL);
	note_completed(queue);
}

void vs_complete_wqe(const struct vs_ev_completion *completion, const struct vs_mark *at)
{
	struct vs_process *process = at->process;
	struct vs_joined *joined = &process->job->joined;
	struct vs_cq *cq = vs_cq_numbered(process, completion->cq);
	struct vs_qp *qp = qp_of(vs_verbs(process), cq, completion);
	struct vs_wqe *wqe;
	bool sent;

	vs_verbs(process)->completions++;
	vs_take_entry(cq, at);
	if (completion->status) {
		note_error(qp, completion, at);
	} else {
		vs_verbs(process)->last_failure.at.process = NULL;
		vs_verbs(process)->last_completion = *at;
		/* Under MPI a datagram proves nothing: it completes whether or not it arrives. */
		if (!process->runtime.layer ||
		    (qp &&
		     (!vs_is_library_qp(qp) || (qp->type != IBV_QPT_UD && completion->byte_len))))
			process->progress = process->job->progress = at->time;
	}
	if (!qp)
		return;
	sent = is_send(qp, completion);
	wqe = find(sent ? &qp->sends : vs_receive_queue(qp), completion);
	joined->object = qp->id;
	joined->post = wqe ? wqe->at : joined->post;
	if (completion->status)
		fail(qp, sent, wqe, completion, at);
	else if (sent)
		finish_send(qp, wqe, at->time);
	else
		finish_receive(qp, wqe, completion, at);
}
