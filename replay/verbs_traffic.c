/*
 * Joins completions to posts, and receives to the peer's sends. A wr_id need not be unique, so this
 * goes by the order of the queue; a completion retires the unsignaled sends before it.
 */
#include "replay/verbs.h"

#include "tracepoints/schema.h"

#include <utlist.h>

/* Longer queues are of requests whose end is not in the trace. They lose their oldest. */
#define MAX_QUEUED 65536
#define MAX_DATAGRAMS 4096
#define GRH_BYTES 40
#define OWN_QKEY 0x80000000U

static void drop(struct vs_wqes *wqes, struct vs_wqe *wqe)
{
	DL_DELETE(wqes->list, wqe);
	wqes->count--;
	free(wqe);
}

/* Drops all up to and including `last`. */
static void drop_through(struct vs_wqes *wqes, const struct vs_wqe *last)
{
	for (bool reached = false; !reached && wqes->list;) {
		reached = wqes->list == last;
		drop(wqes, wqes->list);
	}
}

void vs_wqes_clear(struct vs_wqes *wqes)
{
	drop_through(wqes, NULL);
}

static void append(struct vs_wqes *wqes, const struct vs_wqe *from, size_t most)
{
	struct vs_wqe *wqe = vs_copy(from, 1, sizeof(*from));

	DL_APPEND(wqes->list, wqe);
	if (++wqes->count > most)
		drop(wqes, wqes->list);
}

static uint64_t total(const uint32_t *lengths, size_t count)
{
	uint64_t bytes = 0;

	while (count--)
		bytes += lengths[count];
	return bytes;
}

static bool takes_a_receive(unsigned opcode)
{
	return opcode == IBV_WR_SEND || opcode == IBV_WR_SEND_WITH_IMM ||
	       opcode == IBV_WR_SEND_WITH_INV || opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
}

static bool reads(unsigned opcode)
{
	return opcode == IBV_WR_RDMA_READ || opcode == IBV_WR_ATOMIC_CMP_AND_SWP ||
	       opcode == IBV_WR_ATOMIC_FETCH_AND_ADD;
}

static void send_datagram(struct vs_qp *qp, const struct vs_ev_post_send *post, struct vs_wqe wqe)
{
	const struct vs_process *process = wqe.at.process;
	const struct vs_address *address = vs_map_get(&process->verbs->addresses, VS_KEY(post->ah));
	uint32_t qkey = post->remote_qkey & OWN_QKEY ? qp->qkey : post->remote_qkey;
	struct vs_route *route;

	if (!address)
		return;
	route = vs_map_ensure(&qp->routes,
			      VS_KEY(post->remote_qpn, qkey, address->dlid,
				     vs_digest(address->dgid, sizeof(address->dgid))),
			      sizeof(*route));
	if (!route->first.at.process)
		*route = (struct vs_route){ wqe, *address, post->remote_qpn, qkey };
	wqe.ordinal = qp->qpn;
	for (struct vs_qp *to = vs_qps_numbered(process->job, post->remote_qpn); to;
	     to = to->same_qpn)
		if (to->destroyed == VS_NEVER && to->qkey == qkey &&
		    vs_reaches(address, vs_port_of(to)))
			append(&to->inbox, &wqe, MAX_DATAGRAMS);
}

void vs_post_send(const struct vs_ev_post_send *post, const struct vs_mark *at)
{
	struct vs_qp *qp = vs_map_get(&at->process->verbs->qps, VS_KEY(post->qp));
	struct vs_wqe wqe = { .at = *at,
			      .number = post->wqe,
			      .wr_id = post->wr_id,
			      .bytes = total(post->sge_length, post->sge_length_len),
			      .opcode = post->opcode };

	at->process->verbs->posts++;
	if (!qp)
		return;
	wqe.signaled = qp->signals_all || post->flags & IBV_SEND_SIGNALED;
	if (qp->type == IBV_QPT_UD) {
		send_datagram(qp, post, wqe);
	} else if (qp->connection && takes_a_receive(post->opcode)) {
		wqe.ordinal = ++qp->connection->messages;
		append(&qp->connection->undelivered, &wqe, MAX_QUEUED);
	}
	append(&qp->sends, &wqe, MAX_QUEUED);
}

static struct vs_wqes *receive_queue(struct vs_verbs_process *verbs, uint32_t queue)
{
	struct vs_qp *qp = vs_map_get(&verbs->qps, VS_KEY(queue));

	return qp ? &qp->receives
		  : vs_map_ensure(&verbs->srqs, VS_KEY(queue), sizeof(struct vs_wqes));
}

void vs_post_receive(const struct vs_ev_post_recv *post, const struct vs_mark *at)
{
	struct vs_wqe wqe = { .at = *at,
			      .number = post->wqe,
			      .wr_id = post->wr_id,
			      .bytes = total(post->sge_length, post->sge_length_len),
			      .signaled = true };

	append(receive_queue(at->process->verbs, post->queue), &wqe, MAX_QUEUED);
}

/* Returns how many it took back. Another thread's posts may have come after them. */
static uint32_t take_back(struct vs_wqes *wqes, const struct vs_ev_post_failed *failed)
{
	struct vs_wqe *wqe = wqes->list ? wqes->list->prev : NULL;
	uint32_t taken = 0;

	while (wqe && (int32_t)(wqe->number - failed->wqe) >= 0) {
		struct vs_wqe *before = wqe == wqes->list ? NULL : wqe->prev;

		if (wqe->number - failed->wqe < failed->count) {
			drop(wqes, wqe);
			taken++;
		}
		wqe = before;
	}
	return taken;
}

void vs_take_back_posts(const struct vs_ev_post_failed *failed, const struct vs_mark *at)
{
	struct vs_verbs_process *verbs = at->process->verbs;
	struct vs_qp *qp = vs_map_get(&verbs->qps, VS_KEY(failed->queue));

	if (failed->verb == VS_VERB_POST_RECV || failed->verb == VS_VERB_POST_SRQ_RECV) {
		take_back(receive_queue(verbs, failed->queue), failed);
	} else if (qp) {
		verbs->posts -= take_back(&qp->sends, failed);
		if (qp->connection)
			qp->connection->messages -= take_back(&qp->connection->undelivered, failed);
	}
}

void vs_review_sends(struct vs_qp *qp)
{
	struct vs_connection *connection = qp->connection;

	for (struct vs_wqe *wqe = connection ? qp->sends.list : NULL; wqe; wqe = wqe->next) {
		if (!connection->failed.process && connection->delivered &&
		    (int32_t)(wqe->number - connection->delivered) <= 0)
			continue;
		if (!connection->oldest.at.process)
			connection->oldest = *wqe;
		if (!connection->longest.at.process || wqe->bytes > connection->longest.bytes)
			connection->longest = *wqe;
		if (!connection->first_read.at.process && reads(wqe->opcode))
			connection->first_read = *wqe;
	}
}

/* An unsignaled request completes too, if it fails. */
static struct vs_wqe *find(const struct vs_wqes *wqes, const struct vs_ev_completion *completion)
{
	for (struct vs_wqe *wqe = wqes->list; wqe; wqe = wqe->next)
		if (wqe->wr_id == completion->wr_id && (wqe->signaled || completion->status))
			return wqe;
	return NULL;
}

static struct vs_wqes *receives_of(struct vs_verbs_process *verbs, struct vs_qp *qp)
{
	return qp->srq ? receive_queue(verbs, qp->srq) : &qp->receives;
}

static bool is_send(const struct vs_qp *qp, const struct vs_ev_completion *completion)
{
	if (qp->send_cq != qp->recv_cq)
		return completion->cq == qp->send_cq;
	return completion->status ? find(&qp->sends, completion) != NULL
				  : !(completion->opcode & IBV_WC_RECV);
}

static struct vs_qp *qp_of(struct vs_verbs_process *verbs,
			   const struct vs_ev_completion *completion)
{
	if (completion->qpn != VS_NOT_REPORTED)
		return vs_map_get(&verbs->qps_by_qpn, VS_KEY(completion->qpn, completion->cq));
	VS_EACH_VALUE(struct vs_qp, qp, verbs->qps)
		if ((qp->send_cq == completion->cq || qp->recv_cq == completion->cq) &&
		    find(is_send(qp, completion) ? &qp->sends : receives_of(verbs, qp), completion))
			return qp;
	return NULL;
}

static struct vs_mark take_datagram(struct vs_qp *qp, const struct vs_ev_completion *completion)
{
	for (struct vs_wqe *wqe = qp->inbox.list; wqe; wqe = wqe->next) {
		struct vs_mark send = wqe->at;

		if (wqe->ordinal == completion->src_qp &&
		    wqe->bytes + GRH_BYTES == completion->byte_len) {
			drop(&qp->inbox, wqe);
			return send;
		}
	}
	return (struct vs_mark){ 0 };
}

/* The n-th receive that a connection completes took the n-th message of its peer. */
static struct vs_mark take_message(struct vs_connection *here)
{
	struct vs_wqes *sent = here->peer ? &here->peer->undelivered : NULL;
	struct vs_mark send = { 0 };

	here->received++;
	while (sent && sent->list && (int32_t)(sent->list->ordinal - here->received) <= 0) {
		if (sent->list->ordinal == here->received && !here->rtr.process->lost &&
		    !here->peer->rtr.process->lost)
			send = sent->list->at;
		here->peer->delivered = sent->list->number;
		drop(sent, sent->list);
	}
	return send;
}

static void note_error(struct vs_qp *qp, const struct vs_ev_completion *completion,
		       const struct vs_mark *at)
{
	struct vs_verbs_process *verbs = at->process->verbs;
	bool is_flush = completion->status == IBV_WC_WR_FLUSH_ERR;

	verbs->flushes += is_flush;
	if (!is_flush || !verbs->last_failure.at.process)
		vs_note_failure(at, "completion", qp ? qp->id : 0, "%s on QP 0x%x",
				vs_wc_status_name(completion->status),
				qp ? qp->qpn : completion->qpn);
	if (is_flush)
		return;
	if (!verbs->first_error.at.process)
		verbs->first_error = verbs->last_failure;
	if (qp && qp->connection && !qp->connection->failed.process) {
		qp->connection->failed = *at;
		qp->connection->status = completion->status;
		vs_review_sends(qp);
	}
}

void vs_complete_wqe(const struct vs_ev_completion *completion, const struct vs_mark *at)
{
	struct vs_process *process = at->process;
	struct vs_joined *joined = &process->job->joined;
	struct vs_qp *qp = qp_of(process->verbs, completion);
	struct vs_wqes *queue;
	struct vs_wqe *wqe;
	bool sent;

	process->verbs->completions++;
	if (completion->status) {
		note_error(qp, completion, at);
	} else {
		process->verbs->last_failure.at.process = NULL;
		/* Datagrams complete whether or not they arrive, so under MPI they prove nothing.
		 */
		if (!process->uses_mpi || (qp && qp->type != IBV_QPT_UD && completion->byte_len))
			process->progress = process->job->progress = at->time;
	}
	if (!qp)
		return;
	sent = is_send(qp, completion);
	queue = sent ? &qp->sends : receives_of(process->verbs, qp);
	wqe = find(queue, completion);
	joined->qp = qp->id;
	joined->post = wqe ? wqe->at : joined->post;
	if (wqe && sent)
		drop_through(queue, wqe);
	else if (wqe)
		drop(queue, wqe);
	if (completion->status)
		return;
	qp->received += !sent;
	if (!sent && qp->type == IBV_QPT_UD)
		joined->send = take_datagram(qp, completion);
	else if (!sent && qp->connection)
		joined->send = take_message(qp->connection);
	else if (qp->connection)
		qp->connection->confirmed++;
}
