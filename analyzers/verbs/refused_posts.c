/* post-rejected, send-queue-full and recv-queue-full. Providers differ in their errno values. */
#include "analyzers/verbs/refused.h"

#include "tracepoints/schema.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

static uint64_t longest_message(const struct vs_qp *qp)
{
	const struct vs_port *port = vs_port_of(qp);

	return !port ? 0 : qp->type == IBV_QPT_UD ? port->mtu : port->max_msg_sz;
}

bool vs_is_too_long(const struct vs_qp *qp, const struct vs_wqe *send)
{
	return longest_message(qp) && send->bytes > longest_message(qp);
}

void vs_say_too_long(struct vs_node *finding, const struct vs_qp *qp, const struct vs_wqe *send)
{
	VS_SAY(finding,
	       "%s was given a message of %" PRIu64 " bytes, and its port's %s is %" PRIu64,
	       vs_qp_name(finding->pool, qp), send->bytes,
	       qp->type == IBV_QPT_UD ? "MTU, the limit for datagrams," : "max_msg_sz",
	       longest_message(qp));
	finding->advice = "split the message";
}

void vs_say_untimely(struct vs_node *finding, const struct vs_qp *qp, uint8_t state)
{
	VS_CITE(finding, qp->state_set.process ? &qp->state_set : &qp->created,
		qp->state_set.process ? "ibv_modify_qp" : "ibv_create_qp",
		"the last change of QP 0x%x's state", qp->qpn);
	VS_SAY(finding, "%s posted to QP 0x%x while it was in %s", qp->created.process->name,
	       qp->qpn, vs_qp_state_name(state));
	finding->advice = "post receives from INIT on, and sends only while the QP is in RTS";
}

static const char *queue_name(struct vs_pool *pool, const struct vs_refusal *refusal)
{
	if (refusal->post.srq)
		return vs_text(pool, "the SRQ of %s", refusal->at.process->name);
	return vs_text(pool, "the %s queue of %s", refusal->post.is_send ? "send" : "receive",
		       vs_qp_name(pool, refusal->qp));
}

static void cite_creation(struct vs_node *finding, const struct vs_refusal *refusal,
			  const char *what, uint32_t value)
{
	const struct vs_srq *srq = refusal->post.srq;

	VS_CITE(finding, srq ? &srq->created : &refusal->qp->created,
		srq ? "ibv_create_srq" : "ibv_create_qp", "%s %u", what, value);
}

static bool word_malformed(struct vs_node *finding, const struct vs_refusal *refusal)
{
	const struct vs_refused_post *post = &refusal->post;
	const struct vs_wqe *request = &post->request;
	struct vs_pool *pool = finding->pool;
	const struct vs_qp *qp = refusal->qp;
	bool is_inline = qp && post->is_send && request->flags & IBV_SEND_INLINE;

	if (qp && !qp->is_adopted && !(vs_is_iwarp(qp->device) && qp->connection) &&
	    refusal->qp_state < (post->is_send ? IBV_QPS_RTS : IBV_QPS_INIT) &&
	    (post->is_send || refusal->error != ENOMEM)) {
		finding->kind = VS_POST_QP_STATE;
		vs_say_untimely(finding, qp, refusal->qp_state);
	} else if (is_inline && request->bytes > qp->max_inline) {
		finding->kind = VS_POST_INLINE_SIZE;
		cite_creation(finding, refusal, "max_inline_data", qp->max_inline);
		VS_SAY(finding, "%s takes %s inline, and was given %" PRIu64, vs_qp_name(pool, qp),
		       vs_counted(pool, qp->max_inline, "byte"), request->bytes);
		finding->advice =
			"compare with the max_inline_data that ibv_create_qp writes back, "
			"and send longer messages without IBV_SEND_INLINE";
	} else if (request->sges > post->queue->max_sge) {
		finding->kind = VS_POST_SGE_COUNT;
		cite_creation(finding, refusal, "SGEs per request:", post->queue->max_sge);
		VS_SAY(finding, "%s takes %s in a request, and was given %u",
		       queue_name(pool, refusal), vs_counted(pool, post->queue->max_sge, "SGE"),
		       request->sges);
		finding->advice = "ask for more SGEs at creation, or split the request";
	} else if (qp && post->is_send && vs_is_too_long(qp, request)) {
		finding->kind = VS_POST_MESSAGE_SIZE;
		vs_say_too_long(finding, qp, request);
	} else {
		return false;
	}
	finding->ruled_out = post->depth < post->queue->size ? "a full queue" : NULL;
	return true;
}

static void word_full_send_queue(struct vs_node *finding, const struct vs_refusal *refusal)
{
	const struct vs_refused_post *post = &refusal->post;
	struct vs_pool *pool = finding->pool;
	uint64_t list = (uint64_t)post->event.accepted + post->event.count;
	const char *full = vs_text(pool, "%s is full with %s", queue_name(pool, refusal),
				   vs_counted(pool, (int64_t)post->depth, "request"));

	cite_creation(finding, refusal, "max_send_wr", post->queue->size);
	vs_cite(finding, &post->oldest.at, "ibv_post_send", "the oldest request in the queue");
	if (!post->signaled && post->depth) {
		finding->kind = VS_SENDS_UNSIGNALED;
		VS_SAY(finding,
		       "%s, and as none is signaled, no slot will ever "
		       "come free",
		       full);
		finding->advice =
			vs_text(pool, "signal at least one request in every %u, and poll it",
				post->queue->size);
		if (refusal->qp->send_cq->polling.at.process)
			vs_cite(finding, &refusal->qp->send_cq->polling.at, "ibv_poll_cq",
				"finds nothing");
	} else if (list > post->queue->size || (post->queue->drained > 1 && refusal->times == 1)) {
		finding->kind = VS_SEND_QUEUE_TOO_SMALL;
		finding->summary =
			list > post->queue->size
				? vs_text(pool, "%s, and one call posted %" PRIu64, full, list)
				: vs_text(pool, "%s of one burst; earlier bursts had at most %zu",
					  full, post->queue->drained);
		finding->advice = "raise max_send_wr, or poll and post the rest when ENOMEM comes";
	} else {
		finding->kind = VS_SENDS_UNPOLLED;
		VS_SAY(finding,
		       "%s, and the completions of the %zu signaled ones "
		       "were not polled",
		       full, post->signaled);
		finding->advice = "poll the send CQ, since a slot comes free only then; or raise "
				  "max_send_wr to the size of a burst";
	}
}

/* How many there are for each rank, or for each other rank; 0 if `count` is no such multiple. */
static uint64_t per_rank(uint64_t count, uint64_t ranks)
{
	if (ranks < 3 || count < ranks - 1)
		return 0;
	return !(count % ranks) ? count / ranks : !(count % (ranks - 1)) ? count / (ranks - 1) : 0;
}

/*
 * The rank stops at the first refusal, so its whole demand shows only in
 * the buffers that it has.
 */
static const char *growth(struct vs_pool *pool, const struct vs_state *state,
			  const struct vs_refusal *refusal)
{
	const struct vs_refused_post *post = &refusal->post;
	const struct vs_process *process = refusal->at.process;
	const struct vs_span *buffer = &post->request.local;
	const struct vs_region *region = vs_region_keyed(process, VS_LOCAL, buffer->key);
	uint64_t ranks =
		process->launch_size > 0 ? (uint64_t)process->launch_size : state->ranks.len;
	uint64_t demand = post->depth + post->turned_away, each;

	if (post->turned_away == 1 && region && buffer->length &&
	    buffer->addr != post->oldest.local.addr)
		demand = region->length / buffer->length;
	else if (post->turned_away == 1)
		demand = 0;
	each = per_rank(demand, ranks);
	if (post->queue->completed || !each || demand <= post->depth)
		return ranks > post->depth && !post->queue->completed
			       ? vs_text(pool,
					 "the job has %" PRIu64 " ranks, so a receive for each "
					 "would not fit",
					 ranks)
			       : NULL;
	return vs_text(pool,
		       "it has %" PRIu64 " to post in a job of %" PRIu64 " ranks; at %" PRIu64
		       " for each rank, jobs of %" PRIu64 " ranks or more will fail",
		       demand, ranks, each, post->depth / each + 1 + (demand != each * ranks));
}

static void word_full_receive_queue(struct vs_node *finding, const struct vs_state *state,
				    const struct vs_refusal *refusal)
{
	const struct vs_refused_post *post = &refusal->post;
	struct vs_pool *pool = finding->pool;

	finding->kind = post->srq ? VS_SRQ_FULL : VS_RQ_FULL;
	cite_creation(finding, refusal, post->srq ? "max_wr" : "max_recv_wr", post->queue->size);
	finding->summary =
		vs_join(pool,
			vs_text(pool, "%s was made for %s, held %zu and was given more",
				queue_name(pool, refusal),
				vs_counted(pool, post->queue->asked, "receive"), post->depth),
			"; ", growth(pool, state, refusal));
	finding->advice = "post a fixed number of receives and replace each as it completes, or "
			  "size the queue for the demand";
}

void vs_word_refused_post(struct vs_node *finding, const struct vs_state *state,
			  const struct vs_refusal *refusal)
{
	const struct vs_refused_post *post = &refusal->post;
	bool is_full =
		post->depth + (post->event.verb == VS_VERB_WR_COMPLETE ? post->event.count : 1) >
		post->queue->size;

	if (word_malformed(finding, refusal))
		return;
	if (is_full || refusal->error == ENOMEM) {
		if (post->is_send)
			word_full_send_queue(finding, refusal);
		else
			word_full_receive_queue(finding, state, refusal);
		finding->ruled_out =
			post->is_send ? "too many SGEs; too much inline data" : "too many SGEs";
		vs_doubt(finding, !is_full);
	} else if (refusal->qp && refusal->qp_state > IBV_QPS_RTS) {
		finding->kind = VS_POST_QP_STATE;
		vs_say_untimely(finding, refusal->qp, refusal->qp_state);
	} else {
		finding->kind = VS_POST_REJECTED;
		finding->confidence = VS_LIKELY;
		VS_SAY(finding, "%s refused a request: %s", queue_name(finding->pool, refusal),
		       strerror(refusal->error));
		finding->ruled_out =
			"a full queue; too many SGEs; too much inline data; the QP's state";
		finding->advice =
			"check that the QP's type allows this opcode, and that a QP with an "
			"SRQ gets its receives there";
	}
}
