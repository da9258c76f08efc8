/* post-rejected, send-queue-full and recv-queue-full. Providers differ in their errno values. */
#include "analyzers/verbs/refused.h"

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
	finding->kind = VS_POST_MESSAGE_SIZE;
	VS_SAY(finding,
	       "%s was given a message of %" PRIu64 " bytes, and its port's %s is %" PRIu64,
	       vs_qp_name(finding->pool, qp), send->bytes,
	       qp->type == IBV_QPT_UD ? "MTU, the limit for datagrams," : "max_msg_sz",
	       longest_message(qp));
	finding->advice = "split the message";
}

void vs_say_untimely(struct vs_node *finding, const struct vs_qp *qp, uint8_t state)
{
	finding->kind = VS_POST_QP_STATE;
	vs_cite_state(finding, qp,
		      vs_text(finding->pool, "the last change of QP 0x%x's state", qp->qpn));
	VS_SAY(finding, "%s posted to QP 0x%x while it was in %s", qp->created.process->name,
	       qp->qpn, vs_qp_state_name(state));
	finding->advice = "post receives from INIT on, and sends only while the QP is in RTS";
}

/* Cites the limit as it was set, and starts the summary with the queue's name. */
static void begin(struct vs_node *finding, const struct vs_refusal *refusal, const char *limit,
		  uint32_t value)
{
	const struct vs_srq *srq = refusal->post.srq;

	if (limit)
		VS_CITE(finding, srq ? &srq->created : &refusal->qp->created,
			srq ? "ibv_create_srq" : "ibv_create_qp", "%s %u", limit, value);
	if (srq)
		VS_SAY(finding, "the SRQ of %s", refusal->at.process->name);
	else
		VS_SAY(finding, "the %s queue of %s", refusal->post.is_send ? "send" : "receive",
		       VS_END_NAME(finding, refusal));
}

static bool has_too_much_inline(const struct vs_qp *qp, const struct vs_wqe *send)
{
	return send->flags & IBV_SEND_INLINE && send->bytes > qp->max_inline;
}

bool vs_is_oversized_send(const struct vs_refusal *refusal)
{
	const struct vs_wqe *send = &refusal->post.request;

	return has_too_much_inline(refusal->qp, send) || vs_is_too_long(refusal->qp, send) ||
	       send->sges > refusal->post.queue->max_sge;
}

/* The refusal itself does not say what was asked for. */
static void cite_refused(struct vs_node *finding, const struct vs_refused_post *post,
			 const char *text)
{
	vs_cite_request(finding, &post->request,
			post->is_send ? "ibv_post_send"
			: post->srq   ? "ibv_post_srq_recv"
				      : "ibv_post_recv",
			text);
}

static bool word_malformed(struct vs_node *finding, const struct vs_refusal *refusal)
{
	const struct vs_refused_post *post = &refusal->post;
	const struct vs_wqe *request = &post->request;
	const struct vs_qp *qp = refusal->qp;
	bool is_send = qp && post->is_send;

	if (qp && !qp->is_adopted && !(vs_is_iwarp(qp->device) && qp->connection) &&
	    refusal->qp_state < (is_send ? IBV_QPS_RTS : IBV_QPS_INIT) &&
	    (is_send || refusal->error != ENOMEM)) {
		vs_say_untimely(finding, qp, refusal->qp_state);
	} else if (is_send && has_too_much_inline(qp, request)) {
		finding->kind = VS_POST_INLINE_SIZE;
		cite_refused(finding, post, VS_COUNTED(finding, request->bytes, "inline byte"));
		begin(finding, refusal, "max_inline_data", qp->max_inline);
		VS_SAY(finding, "%s takes %s inline, and was given %" PRIu64,
		       vs_qp_name(finding->pool, qp), VS_COUNTED(finding, qp->max_inline, "byte"),
		       request->bytes);
		finding->advice = "compare with the max_inline_data that ibv_create_qp writes "
				  "back, and send longer messages without IBV_SEND_INLINE";
	} else if (request->sges > post->queue->max_sge) {
		finding->kind = VS_POST_SGE_COUNT;
		cite_refused(finding, post, VS_COUNTED(finding, request->sges, "SGE"));
		begin(finding, refusal, "SGEs per request:", post->queue->max_sge);
		VS_SAY_MORE(finding, " takes %s in a request, and was given %u",
			    VS_COUNTED(finding, post->queue->max_sge, "SGE"), request->sges);
		finding->advice = "ask for more SGEs at creation, or split the request";
	} else if (is_send && vs_is_too_long(qp, request)) {
		cite_refused(finding, post, VS_COUNTED(finding, request->bytes, "byte"));
		vs_say_too_long(finding, qp, request);
	}
	return finding->kind;
}

static void word_full_send_queue(struct vs_node *finding, const struct vs_refusal *refusal)
{
	const struct vs_refused_post *post = &refusal->post;
	uint64_t list = (uint64_t)post->event.accepted + post->event.count;

	begin(finding, refusal, "max_send_wr", post->queue->size);
	vs_cite(finding, &post->oldest.at, "ibv_post_send", "the oldest request in the queue");
	VS_SAY_MORE(finding, " is full with %s", VS_COUNTED(finding, post->depth, "request"));
	finding->ruled_out = "too many SGEs; too much inline data";
	finding->kind = VS_SEND_QUEUE_TOO_SMALL;
	finding->advice = "raise max_send_wr, or poll and post the rest when ENOMEM comes";
	if (!post->signaled && post->depth) {
		finding->kind = VS_SENDS_UNSIGNALED;
		VS_SAY_MORE(finding, ", and as none is signaled, no slot will ever come free");
		VS_ADVISE(finding, "signal at least one request in every %u, and poll it",
			  post->queue->size);
		vs_cite(finding, &refusal->qp->send_cq->polling.at, "ibv_poll_cq", "finds nothing");
	} else if (list > post->queue->size) {
		VS_SAY_MORE(finding, ", and one call posted %" PRIu64, list);
	} else if (post->queue->drained > 1 && refusal->times == 1) {
		VS_SAY_MORE(finding, " of one burst; earlier bursts had at most %zu",
			    post->queue->drained);
	} else {
		finding->kind = VS_SENDS_UNPOLLED;
		VS_SAY_MORE(finding,
			    ", and the completions of the %zu signaled ones were not polled",
			    post->signaled);
		finding->advice = "poll the send CQ, since a slot comes free only then; or raise "
				  "max_send_wr to the size of a burst";
	}
}

/* The rank stops at the first refusal, so its whole demand shows only in its buffers. */
static void say_growth(struct vs_node *finding, const struct vs_process *process,
		       const struct vs_refused_post *post)
{
	const struct vs_span *buffer = &post->request.local;
	const struct vs_region *region = vs_region_keyed(process, VS_LOCAL, buffer->key);
	size_t ranks = process->launch_size > 0 ? (size_t)process->launch_size
						: finding->graph->state->ranks.len;
	size_t demand = post->depth + post->turned_away, each = 0;

	if (post->turned_away == 1)
		demand = region && buffer->length && buffer->addr != post->oldest.local.addr
				 ? region->length / buffer->length
				 : 0;
	/* So many for each rank, or for each other rank. */
	if (ranks > 2)
		each = !(demand % ranks)	 ? demand / ranks
		       : !(demand % (ranks - 1)) ? demand / (ranks - 1)
						 : 0;
	if (each && demand > post->depth)
		VS_SAY_MORE(finding,
			    "; it has %zu to post in a job of %zu ranks; at %zu for each rank, "
			    "jobs of %zu ranks or more will fail",
			    demand, ranks, each, post->depth / each + 1 + (demand != each * ranks));
	else if (ranks > post->depth)
		VS_SAY_MORE(finding, "; the job has %zu ranks, so a receive for each would not fit",
			    ranks);
}

static void word_full_receive_queue(struct vs_node *finding, const struct vs_refusal *refusal)
{
	const struct vs_refused_post *post = &refusal->post;

	finding->kind = post->srq ? VS_SRQ_FULL : VS_RQ_FULL;
	begin(finding, refusal, post->srq ? "max_wr" : "max_recv_wr", post->queue->size);
	VS_SAY_MORE(finding, " was made for %s, held %zu and was given more",
		    VS_COUNTED(finding, post->queue->asked, "receive"), post->depth);
	if (!post->queue->completed)
		say_growth(finding, refusal->at.process, post);
	finding->ruled_out = "too many SGEs";
	finding->advice = "post a fixed number of receives and replace each as it completes, or "
			  "size the queue for the demand";
}

void vs_word_refused_post(struct vs_node *finding, const struct vs_refusal *refusal)
{
	const struct vs_refused_post *post = &refusal->post;
	size_t count = post->event.verb == VS_VERB_WR_COMPLETE ? post->event.count : 1;
	bool is_full = post->depth + count > post->queue->size;

	if (word_malformed(finding, refusal)) {
		finding->ruled_out = post->depth < post->queue->size ? "a full queue" : NULL;
	} else if (is_full || refusal->error == ENOMEM) {
		(post->is_send ? word_full_send_queue : word_full_receive_queue)(finding, refusal);
		vs_doubt(finding, !is_full);
	} else if (refusal->qp && refusal->qp_state > IBV_QPS_RTS) {
		vs_say_untimely(finding, refusal->qp, refusal->qp_state);
	} else {
		finding->kind = VS_POST_REJECTED;
		finding->confidence = VS_LIKELY;
		begin(finding, refusal, NULL, 0);
		VS_SAY_MORE(finding, " refused a request: %s", strerror(refusal->error));
		finding->ruled_out =
			"a full queue; too many SGEs; too much inline data; the QP's state";
		finding->advice = "check that the QP's type allows this opcode, and that a QP with "
				  "an SRQ gets its receives there";
	}
}
