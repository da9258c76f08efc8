/* Posts: what they add to their own queue, and what they mean for the other end. */
#include "replay/layers/verbs/verbs.h"

#include "tracepoints/schema.h"

#define MAX_DATAGRAMS 4096
#define OWN_QKEY 0x80000000U

struct sges {
	const uint64_t *addr;
	const uint32_t *length, *lkey;
	size_t count, whole; /* a damaged event may have sequences of unlike lengths */
};

static struct sges make_sges(const uint64_t *addr, size_t addrs, const uint32_t *length,
			     size_t lengths, const uint32_t *lkey, size_t lkeys)
{
	size_t whole = addrs < lkeys ? addrs : lkeys;

	return (struct sges){ addr, length, lkey, lengths, whole < lengths ? whole : lengths };
}

#define SGES_OF(post) \
	make_sges((post)->sge_addr, (post)->sge_addr_len, (post)->sge_length, \
		  (post)->sge_length_len, (post)->sge_lkey, (post)->sge_lkey_len)

static void add_sges(struct vs_wqe *wqe, struct sges sges, const struct vs_pd *pd, uint32_t rights,
		     const char *call)
{
	struct vs_access access = { wqe->at.process, pd, VS_LOCAL, .rights = rights,
				    .time = wqe->at.time };
	bool breached = false;

	wqe->sges = (uint16_t)sges.count;
	for (size_t i = 0; i < sges.count; i++)
		wqe->bytes += sges.length[i];
	if (sges.whole)
		wqe->end = sges.addr[sges.whole - 1] + sges.length[sges.whole - 1];
	for (size_t i = 0; i < sges.whole && !breached; i++) {
		access.span = (struct vs_span){ sges.addr[i], sges.length[i], sges.lkey[i] };
		breached = !(wqe->flags & IBV_SEND_INLINE) && vs_use_key(&access, &wqe->at, call);
		if (!i || breached)
			wqe->local = access.span;
	}
}

static void enqueue(struct vs_queue *queue, const struct vs_wqe *wqe)
{
	vs_wqes_append(&queue->open, wqe, VS_MAX_QUEUED);
	queue->latest = *wqe;
	queue->accepted++;
	if (queue->open.count > queue->peak)
		queue->peak = queue->open.count;
}

/* `unpolled` counts the messages to this QP, this one among them. */
static void approach(struct vs_qp *to, const struct vs_wqe *send, size_t unpolled)
{
	if (unpolled <= vs_receive_queue(to)->open.count)
		vs_expect_entry(to->recv_cq, &send->at);
	else if (to->type != IBV_QPT_RC && !to->unwelcome.at.process &&
		 !vs_receive_queue(to)->is_direct)
		to->unwelcome = *send;
}

static void send_datagram(struct vs_qp *qp, const struct vs_ev_post_send *post, struct vs_wqe wqe)
{
	const struct vs_process *process = wqe.at.process;
	const struct vs_address *address =
		vs_map_get(&vs_verbs(process)->addresses, VS_KEY(post->ah));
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
	VS_EACH_QP_AT(to, process->job, post->remote_qpn, address) {
		if (to->destroyed != VS_NEVER || to->qkey != qkey ||
		    !vs_reaches(address, vs_port_of(to)))
			continue;
		vs_wqes_append(&to->inbox, &wqe, MAX_DATAGRAMS);
		approach(to, &wqe, to->inbox.count);
	}
}

static void send_connected(struct vs_connection *connection, struct vs_wqe *wqe)
{
	struct vs_qp *to = connection->peer ? connection->peer->qp : NULL;

	if (vs_takes_a_receive(wqe)) {
		wqe->ordinal = ++connection->messages;
		vs_wqes_append(&connection->undelivered, wqe, VS_MAX_QUEUED);
	}
	if (!to)
		return;
	if (vs_takes_a_receive(wqe))
		approach(to, wqe, connection->undelivered.count);
	if (wqe->opcode == IBV_WR_SEND_WITH_INV)
		vs_invalidate(to->created.process, wqe->remote.key, &wqe->at);
	if (vs_rights_for(wqe, VS_REMOTE)) {
		struct vs_access access = {
			to->created.process,	       to->pd,	    VS_REMOTE, wqe->remote,
			vs_rights_for(wqe, VS_REMOTE), wqe->at.time
		};

		if (vs_use_key(&access, &wqe->at, "ibv_post_send") && to->type == IBV_QPT_UC &&
		    !connection->dropped.at.process)
			connection->dropped = *wqe;
	}
}

/* Some providers accept a send in any state. */
static bool is_untimely(const struct vs_qp *qp)
{
	if (qp->connection && qp->connection->closed.process)
		return true;
	if (qp->is_adopted || vs_is_iwarp(qp->device))
		return false;
	return qp->state < IBV_QPS_RTS;
}

static void note_style(struct vs_qp *qp, const struct vs_wqe *send)
{
	qp->goes_on_unsignaled |=
		vs_verbs(send->at.process)->last_completion.time > qp->first_unsignaled;
	if (!send->signaled && qp->first_unsignaled == VS_NEVER)
		qp->first_unsignaled = send->at.time;
	if (is_untimely(qp) && !qp->untimely.at.process) {
		qp->untimely = *send;
		qp->untimely_state = qp->state;
	}
}

void vs_post_send(const struct vs_thread *thread, const struct vs_ev_post_send *post,
		  const struct vs_mark *at)
{
	struct vs_qp *qp = vs_map_get(&vs_verbs(at->process)->qps, VS_KEY(post->qp));
	struct vs_wqe wqe = { .at = *at,
			      .number = post->wqe,
			      .wr_id = post->wr_id,
			      .opcode = post->opcode,
			      .flags = post->flags };

	vs_verbs(at->process)->posts++;
	if (!qp)
		return;
	qp->sender = thread;
	add_sges(&wqe, SGES_OF(post), qp->pd, vs_rights_for(&wqe, VS_LOCAL), "ibv_post_send");
	wqe.remote = (struct vs_span){ post->remote_addr, wqe.bytes, post->rkey };
	wqe.signaled = qp->signals_all || post->flags & IBV_SEND_SIGNALED;
	if (wqe.opcode == IBV_WR_LOCAL_INV)
		vs_invalidate(at->process, post->rkey, at);
	if (qp->type == IBV_QPT_UD)
		send_datagram(qp, post, wqe);
	else if (qp->connection)
		send_connected(qp->connection, &wqe);
	if (wqe.signaled)
		vs_expect_entry(qp->send_cq, at);
	note_style(qp, &wqe);
	if (vs_fetches(&wqe))
		vs_check_fetch(qp, &wqe);
	enqueue(&qp->sends, &wqe);
}

void vs_post_receive(const struct vs_ev_post_recv *post, const struct vs_mark *at)
{
	struct vs_qp *qp = vs_map_get(&vs_verbs(at->process)->qps, VS_KEY(post->queue));
	struct vs_srq *srq =
		qp ? NULL : vs_map_get(&vs_verbs(at->process)->srqs, VS_KEY(post->queue));
	struct vs_wqe wqe = {
		.at = *at, .number = post->wqe, .wr_id = post->wr_id, .signaled = true
	};

	if (!qp && !srq)
		return;
	add_sges(&wqe, SGES_OF(post), qp ? qp->pd : srq->pd, IBV_ACCESS_LOCAL_WRITE,
		 qp ? "ibv_post_recv" : "ibv_post_srq_recv");
	enqueue(qp ? &qp->receives : &srq->queue, &wqe);
}

/*
 * Returns how many it took back, and copies the first of them to `first`. Another thread's posts
 * may have come after them. `cq`, if given, had expected an entry for each signaled one.
 */
static uint32_t take_back(struct vs_wqes *wqes, const struct vs_ev_post_failed *failed,
			  struct vs_wqe *first, struct vs_cq *cq)
{
	struct vs_wqe *wqe = wqes->list ? wqes->list->prev : NULL;
	uint32_t taken = 0;

	while (wqe && vs_no_later(failed->wqe, wqe->number)) {
		struct vs_wqe *before = wqe == wqes->list ? NULL : wqe->prev;

		if (wqe->number - failed->wqe < failed->count) {
			if (cq && wqe->signaled)
				vs_cancel_entry(cq);
			*first = *wqe;
			vs_wqes_drop(wqes, wqe);
			taken++;
		}
		wqe = before;
	}
	return taken;
}

static void take_back_messages(struct vs_qp *qp, const struct vs_ev_post_failed *failed)
{
	struct vs_connection *connection = qp->connection;
	struct vs_wqe first;
	uint32_t taken;

	if (qp->untimely.number - failed->wqe < failed->count)
		qp->untimely.at.process = NULL;
	if (!connection)
		return;
	taken = take_back(&connection->undelivered, failed, &first, NULL);
	connection->messages -= taken;
	while (connection->peer && taken--)
		vs_cancel_entry(connection->peer->qp->recv_cq);
}

void vs_take_back_posts(struct vs_thread *thread, const struct vs_ev_post_failed *failed,
			const struct vs_mark *at)
{
	struct vs_verbs_process *verbs = vs_verbs(at->process);
	bool is_send = failed->verb != VS_VERB_POST_RECV && failed->verb != VS_VERB_POST_SRQ_RECV;
	struct vs_qp *qp = vs_map_get(&verbs->qps, VS_KEY(failed->queue));
	struct vs_srq *srq = is_send ? NULL : vs_map_get(&verbs->srqs, VS_KEY(failed->queue));
	struct vs_refused_post post = { .is_send = is_send, .srq = srq, .event = *failed };
	struct vs_queue *queue;
	uint32_t taken;

	if (!qp && !srq)
		return;
	queue = !qp ? &srq->queue : is_send ? &qp->sends : &qp->receives;
	taken = take_back(&queue->open, failed, &post.request, is_send ? qp->send_cq : NULL);
	queue->accepted -= taken;
	queue->peak = queue->open.count;
	thread->work -= taken;
	if (is_send) {
		verbs->posts -= taken;
		take_back_messages(qp, failed);
	}
	post.queue = queue;
	vs_refuse_post(thread, qp, &post, at);
}
