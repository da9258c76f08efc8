/* The events of verbs in words. */
#include "replay/layers/verbs/layer.h"
#include "replay/layers/verbs/names.h"
#include "tracepoints/schema.h"

#include <inttypes.h>

#define FAILED "failed with {error}|"

/* Attributes keep the names that verbs gives them. Objects go by the trace's numbers. */
static const struct vs_wording wordings[VS_EVENT_IDS] = {
	[VS_EV_fork] = { "fork", "fork safety is {safety!}" },
	[VS_EV_child_killed] = { "child killed", "pid {pid}, by signal {signal}" },
	[VS_EV_unmap] = { "unmap", "{length:byte} at {addr}|by {by!}" },
	[VS_EV_device_open] = { NULL, FAILED "{device}|{ports:port}|{context?}{transport!}|"
					     "firmware {firmware}|GUID {guid}|*" },
	[VS_EV_port] = { "port", "port {port!} is {state!}|{link_layer}|LID {lid}|LMC {lmc}|"
				 "MTU {active_mtu}|messages of up to {max_msg_sz:byte}" },
	[VS_EV_gid] = { "gid", "{gid}|{type}|at index {index!} of port {port!}" },
	[VS_EV_pd_alloc] = { "ibv_alloc_pd", FAILED "PD {pd}|a parent domain of PD {parent}" },
	[VS_EV_mr_reg] = { NULL, FAILED "region {mr}|{length:byte} at {addr!}|in PD {pd}|"
					"lkey {lkey}|rkey {rkey}|{iova?}|{access?}|*" },
	[VS_EV_mw_alloc] = { "ibv_alloc_mw",
			     FAILED "memory window {mw}|type {type}|in PD {pd}|rkey {rkey}" },
	[VS_EV_channel_create] = { "ibv_create_comp_channel",
				   FAILED "completion channel {channel}|descriptor {fd}" },
	[VS_EV_cq_create] = { NULL, FAILED "CQ {cq}|room for {cqe}|{asked_cqe} asked for|"
					   "on completion channel {channel}|{extended?}extended|"
					   "{adopted?}first seen in use|{context?}|*" },
	[VS_EV_cq_resize] = { "ibv_resize_cq",
			      FAILED "CQ {cq}|room for {cqe}|{asked_cqe} asked for" },
	[VS_EV_srq_create] = { NULL, FAILED "SRQ {srq}|in PD {pd}|on CQ {cq}|room for "
					    "{max_wr:receive}|{asked_wr} asked for|"
					    "{adopted?}first seen in use|{context?}|*" },
	[VS_EV_srq_modify] = { "ibv_modify_srq",
			       FAILED "SRQ {srq}|room for {max_wr:receive}|limit {limit}" },
	[VS_EV_qp_create] = { NULL,
			      FAILED "{type!}|in PD {pd}|sends end on CQ {send_cq}|receives on "
				     "CQ {recv_cq}|with SRQ {srq}|{sq_sig_all?}all signaled|"
				     "{adopted?}first seen in use|{qp?}{qpn?}{context?}|*" },
	[VS_EV_qp_state] = { "qp_state", "is in {state!}" },
	[VS_EV_ah_create] = { "ibv_create_ah", FAILED "address handle {ah}|in PD {pd}|"
						      "{is_global?}global|*" },
	[VS_EV_destroy] = { NULL, FAILED },
	[VS_EV_verb_call] = { NULL, FAILED "with {value}" },
	[VS_EV_async_event] = { "async event", "{type!}|port {port}" },
	[VS_EV_async_ack] = { "ibv_ack_async_event", "{type!}|port {port}" },
	[VS_EV_post_failed] = { NULL, "{count:request} refused with {error}|at wqe {wqe}|"
				      "after {accepted} accepted" },
	[VS_EV_mw_bind] = { "mw_bind", "memory window {mw}|to {length:byte} at {addr!}|"
				       "of region {mr}|rkey {rkey}" },
	[VS_EV_cq_polling] = { "still polling", "CQ {cq}|{empty_polls:empty poll}" },
	[VS_EV_cq_arm] = { "ibv_req_notify_cq", FAILED "CQ {cq}|{solicited_only?}solicited only|"
						       "{found_empty?}after an empty poll" },
	[VS_EV_cq_event] = { "CQ event", "of CQ {cq}|on completion channel {channel}" },
	[VS_EV_cq_ack] = { "ibv_ack_cq_events", "{count:event}|of CQ {cq}" },
	[VS_EV_verb_wait] = { NULL, "called" },
};

struct context {
	struct vs_pool *pool;
	const struct vs_job *job;
	const struct vs_event *event;
	const struct vs_qp *qp; /* or NULL */
};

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
		       vs_phrase(c->pool, c->event,
				 "wqe {wqe}|wr_id {wr_id}|remote_addr {remote_addr}|rkey {rkey}|"
				 "address handle {ah}|to QP {remote_qpn}|qkey {remote_qkey}"));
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

static const char *rights_text(struct vs_pool *pool, uint32_t access)
{
	static const char *const names[] = { "local write",   "remote write", "remote read",
					     "remote atomic", "window bind",  "zero-based",
					     "on-demand" };
	uint32_t others = access >> VS_COUNT(names) << VS_COUNT(names);
	const char *text = NULL;

	for (size_t i = 0; i < VS_COUNT(names); i++)
		text = vs_join(pool, text, " + ", access >> i & 1 ? names[i] : NULL);
	text = vs_join(pool, text, " + ", others ? vs_text(pool, "0x%x", others) : NULL);
	return text ? vs_text(pool, "access %s", text) : NULL;
}

static const char *qp_modify(const struct context *c, const struct vs_ev_qp_modify *modify)
{
	const char *text = vs_text(c->pool, "QP 0x%x", c->qp ? c->qp->qpn : 0);

	if (modify->mask & IBV_QP_STATE)
		text = vs_join(c->pool, text, " -> ", vs_qp_state_name(modify->state));
	text = vs_join(c->pool, text, ", ",
		       vs_phrase(c->pool, c->event,
				 FAILED "{qp?}{mask?}{state?}{cur_state?}{access?}|*|"
					"{is_global?}global"));
	return vs_join(c->pool, text, ", ", rights_text(c->pool, modify->access));
}

/* The model has forgotten it by now. */
static const char *destroyed_name(const struct context *c, const struct vs_ev_destroy *destroy)
{
	static const enum vs_event_id makers[VS_END_OF_verb] = {
		[VS_VERB_CLOSE_DEVICE] = VS_EV_device_open,
		[VS_VERB_DEALLOC_PD] = VS_EV_pd_alloc,
		[VS_VERB_UNIMPORT_PD] = VS_EV_pd_alloc,
		[VS_VERB_DEREG_MR] = VS_EV_mr_reg,
		[VS_VERB_UNIMPORT_MR] = VS_EV_mr_reg,
		[VS_VERB_DESTROY_MKEY] = VS_EV_mr_reg,
		[VS_VERB_DEALLOC_MW] = VS_EV_mw_alloc,
		[VS_VERB_DESTROY_COMP_CHANNEL] = VS_EV_channel_create,
		[VS_VERB_DESTROY_AH] = VS_EV_ah_create,
	};
	const char *name = vs_object_name(c->pool, c->job->joined.at.process, destroy->object);
	const char *noun =
		destroy->verb < VS_END_OF_verb ? vs_object_noun(makers[destroy->verb]) : NULL;

	return name || !noun || !destroy->object ? name
						 : vs_text(c->pool, "%s %u", noun, destroy->object);
}

/* What the event is about, where its pattern cannot tell. */
static const char *subject(const struct context *c)
{
	if (c->event->id == VS_EV_destroy)
		return destroyed_name(c, &c->event->as.destroy);
	return vs_object_name(c->pool, c->job->joined.at.process,
			      c->event->id == VS_EV_verb_call ? c->event->as.verb_call.object
							      : c->job->joined.object);
}

static const char *region_text(const struct context *c, const struct vs_ev_mr_reg *region)
{
	return vs_join(c->pool,
		       region->iova != region->addr ? vs_phrase(c->pool, c->event, "iova {iova!}")
						    : NULL,
		       ", ", rights_text(c->pool, region->access));
}

static struct vs_description describe_verbs(const struct context *c)
{
	const union vs_payload *as = &c->event->as;
	const char *call = wordings[c->event->id].call, *more = NULL, *text;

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
				c->qp ? vs_text(c->pool, "QP 0x%x", c->qp->qpn)
				      : vs_text(c->pool, "SRQ %u", as->post_recv.queue),
				as->post_recv.wr_id)
		};
	case VS_EV_completion:
		return (struct vs_description){ "completion", completion(c, &as->completion) };
	case VS_EV_qp_modify:
		return (struct vs_description){ vs_call_via(VS_EV_qp_modify, as->qp_modify.via),
						qp_modify(c, &as->qp_modify) };
	case VS_EV_verb_wait:
		call = vs_verb_name(as->verb_wait.verb);
		break;
	case VS_EV_mw_bind:
		more = rights_text(c->pool, as->mw_bind.access);
		break;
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
		more = region_text(c, &as->mr_reg);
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
	text = vs_join(c->pool, subject(c), ", ",
		       vs_phrase(c->pool, c->event, wordings[c->event->id].pattern));
	return (struct vs_description){ call, vs_join(c->pool, text, ", ", more) };
}

struct vs_description vs_verbs_describe(struct vs_pool *pool, const struct vs_job *job,
					const struct vs_event *event)
{
	return describe_verbs(&(struct context){ pool, job, event, vs_joined_qp(job) });
}
