/* The events of verbs in words. */
#include "replay/layers/verbs/layer.h"
#include "replay/layers/verbs/names.h"
#include "tracepoints/schema.h"

#include <inttypes.h>

struct context {
	struct vs_pool *pool;
	const struct vs_job *job;
	const struct vs_event *event;
	const struct vs_qp *qp; /* or NULL */
};

static const char *qp_and(const struct context *c, const char *text)
{
	return vs_join(c->pool, c->qp ? vs_text(c->pool, "QP 0x%x", c->qp->qpn) : NULL, ", ", text);
}

static int64_t total(const uint32_t *lengths, size_t count)
{
	int64_t bytes = 0;

	while (count--)
		bytes += lengths[count];
	return bytes;
}

static const char *post_send(const struct context *c, const struct vs_ev_post_send *post)
{
	struct vs_wqe send = {
		.opcode = post->opcode,
		.bytes = (uint64_t)total(post->sge_length, post->sge_length_len),
		.signaled = post->flags & IBV_SEND_SIGNALED || (c->qp && c->qp->signals_all),
	};

	return vs_join(c->pool,
		       vs_text(c->pool, "%s%s", vs_send_text(c->pool, c->qp, &send),
			       post->flags & IBV_SEND_INLINE ? ", inline" : ""),
		       ", ",
		       vs_list_fields(c->pool, c->event,
				      " qp opcode flags sge_addr sge_length sge_lkey "));
}

static const char *completion(const struct context *c, const struct vs_ev_completion *wc)
{
	const struct vs_mark *post = &c->job->joined.post;
	const char *text =
		wc->status ? vs_wc_status_name(wc->status) : vs_wc_opcode_name(wc->opcode);

	if (!wc->status && wc->opcode & IBV_WC_RECV && wc->byte_len != VS_NOT_REPORTED)
		text = vs_join(c->pool, text, ", ", vs_counted(c->pool, wc->byte_len, "byte"));
	text = vs_text(c->pool, "%s on QP 0x%x, wr_id 0x%" PRIx64, text,
		       c->qp ? c->qp->qpn : wc->qpn, wc->wr_id);
	if (post->process)
		text = vs_text(c->pool, "%s, posted at %.6f s", text, (double)post->time / 1e9);
	return vs_join(c->pool, text, ", ", vs_sender_text(c->pool, c->job));
}

static const char *qp_modify(const struct context *c, const struct vs_ev_qp_modify *modify)
{
	const char *text = vs_text(c->pool, "QP 0x%x", c->qp ? c->qp->qpn : 0);

	if (modify->mask & IBV_QP_STATE)
		text = vs_join(c->pool, text, " -> ", vs_qp_state_name(modify->state));
	return vs_join(c->pool, text, ", ",
		       vs_list_fields(c->pool, c->event, " qp mask state cur_state via "));
}

static struct vs_description describe_verbs(const struct context *c)
{
	static const char *const plain[VS_EVENT_IDS] = {
		[VS_EV_pd_alloc] = "ibv_alloc_pd",
		[VS_EV_mw_alloc] = "ibv_alloc_mw",
		[VS_EV_channel_create] = "ibv_create_comp_channel",
		[VS_EV_cq_resize] = "ibv_resize_cq",
		[VS_EV_srq_modify] = "ibv_modify_srq",
		[VS_EV_qp_state] = "qp_state",
		[VS_EV_ah_create] = "ibv_create_ah",
		[VS_EV_async_event] = "async event",
		[VS_EV_async_ack] = "ibv_ack_async_event",
		[VS_EV_cq_polling] = "still polling",
		[VS_EV_cq_arm] = "ibv_req_notify_cq",
		[VS_EV_cq_event] = "CQ event",
		[VS_EV_cq_ack] = "ibv_ack_cq_events",
	};
	const union vs_payload *as = &c->event->as;
	const char *call = plain[c->event->id];

	switch (c->event->id) {
	case VS_EV_post_send:
		return (struct vs_description){ "ibv_post_send", post_send(c, &as->post_send) };
	case VS_EV_post_recv:
		return (struct vs_description){
			c->qp ? "ibv_post_recv" : "ibv_post_srq_recv",
			vs_text(c->pool, "%s on %s, wr_id 0x%" PRIx64,
				vs_counted(c->pool,
					   total(as->post_recv.sge_length,
						 as->post_recv.sge_length_len),
					   "byte"),
				qp_and(c, NULL) ?: vs_text(c->pool, "SRQ %u", as->post_recv.queue),
				as->post_recv.wr_id)
		};
	case VS_EV_completion:
		return (struct vs_description){ "completion", completion(c, &as->completion) };
	case VS_EV_qp_modify:
		return (struct vs_description){ vs_call_via(VS_EV_qp_modify, as->qp_modify.via),
						qp_modify(c, &as->qp_modify) };
	case VS_EV_verb_wait:
		return (struct vs_description){ vs_verb_name(as->verb_wait.verb),
						qp_and(c, "called") };
	case VS_EV_device_open:
		call = vs_call_via(VS_EV_device_open, as->device_open.via);
		break;
	case VS_EV_cq_create:
		call = vs_call_via(VS_EV_cq_create, as->cq_create.via);
		break;
	case VS_EV_srq_create:
		call = vs_call_via(VS_EV_srq_create, as->srq_create.via);
		break;
	case VS_EV_qp_create:
		call = vs_call_via(VS_EV_qp_create, as->qp_create.via);
		break;
	case VS_EV_mr_reg:
		call = vs_verb_name(as->mr_reg.verb);
		break;
	case VS_EV_destroy:
		call = vs_verb_name(as->destroy.verb);
		break;
	case VS_EV_verb_call:
		call = vs_verb_name(as->verb_call.verb);
		break;
	case VS_EV_post_failed:
		call = vs_verb_name(as->post_failed.verb);
		break;
	default:
		break;
	}
	if (!call)
		return (struct vs_description){ 0 };
	return (struct vs_description){ call,
					qp_and(c, vs_list_fields(c->pool, c->event,
								 c->qp ? " qp qpn object queue via "
								       : " since_ns via ")) };
}

struct vs_description vs_verbs_describe(struct vs_pool *pool, const struct vs_job *job,
					const struct vs_event *event)
{
	return describe_verbs(&(struct context){ pool, job, event, vs_joined_qp(job) });
}
