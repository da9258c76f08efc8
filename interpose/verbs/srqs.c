/* The life of shared receive queues. */
#include "interpose/verbs/calls.h"

static void emit_srq(struct vs_ev_srq_create *event, const struct ibv_srq_attr *asked,
		     const struct ibv_srq_attr *granted, const void *caller)
{
	event->asked_wr = asked->max_wr;
	event->asked_sge = asked->max_sge;
	event->limit = asked->srq_limit;
	if (!event->error) {
		event->max_wr = granted->max_wr;
		event->max_sge = granted->max_sge;
	}
	event->site = vs_stack(caller);
	vs_emit(VS_EV_srq_create, &event->head);
}

void vs_adopt_srq(void *data, const void *caller)
{
	struct vs_srq *record = data;
	struct ibv_srq *srq = record->object.handle;
	struct ibv_srq_attr attr = { 0 };

	record->object.context = srq->context;
	record->receives = 0;
	VS_REAL(ibv_query_srq)(srq, &attr);
	emit_srq(&(struct vs_ev_srq_create){ .srq = vs_id(record),
					     .context = vs_get_id(VS_CONTEXT, srq->context, caller),
					     .pd = vs_get_id(VS_PD, srq->pd, caller),
					     .adopted = true },
		 &attr, &attr, caller);
}

static struct ibv_srq *created(struct ibv_srq *srq, struct ibv_context *context,
			       const struct ibv_srq_init_attr_ex *asked,
			       const struct ibv_srq_attr *granted, const void *caller)
{
	struct vs_ev_srq_create event = { 0 };

	if (!vs_enter())
		return srq;
	event.error = vs_object_error(srq);
	event.context = vs_get_id(VS_CONTEXT, context, caller);
	if (asked->comp_mask & IBV_SRQ_INIT_ATTR_TYPE)
		event.type = asked->srq_type;
	if (asked->comp_mask & IBV_SRQ_INIT_ATTR_PD)
		event.pd = vs_get_id(VS_PD, asked->pd, caller);
	if (asked->comp_mask & IBV_SRQ_INIT_ATTR_CQ)
		event.cq = vs_get_id(VS_CQ, asked->cq, caller);
	event.srq = vs_id(vs_object_add(VS_SRQ, srq, context));
	emit_srq(&event, &asked->attr, granted, caller);
	vs_leave();
	return srq;
}

VS_EXPORT struct ibv_srq *ibv_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *srq_init_attr)
{
	const struct ibv_srq_init_attr_ex asked = { .attr = srq_init_attr->attr,
						    .comp_mask = IBV_SRQ_INIT_ATTR_PD,
						    .pd = pd };

	return created(VS_REAL(ibv_create_srq)(pd, srq_init_attr), pd->context, &asked,
		       &srq_init_attr->attr, VS_CALLER);
}

static struct ibv_srq *create_srq_ex(struct ibv_context *context, struct ibv_srq_init_attr_ex *attr)
{
	const struct ibv_srq_init_attr_ex asked = { .attr = attr->attr,
						    .comp_mask = attr->comp_mask,
						    .srq_type = attr->srq_type,
						    .pd = attr->pd,
						    .cq = attr->cq };

	return created(vs_provider_of(context)->create_srq_ex(context, attr), context, &asked,
		       &attr->attr, VS_CALLER);
}

VS_EXPORT int ibv_modify_srq(struct ibv_srq *srq, struct ibv_srq_attr *srq_attr, int srq_attr_mask)
{
	int result = VS_REAL(ibv_modify_srq)(srq, srq_attr, srq_attr_mask);

	if (vs_enter()) {
		VS_EMIT(srq_modify, .srq = vs_get_id(VS_SRQ, srq, VS_CALLER),
			.mask = (uint32_t)srq_attr_mask,
			.max_wr = srq_attr_mask & IBV_SRQ_MAX_WR ? srq_attr->max_wr : 0,
			.limit = srq_attr_mask & IBV_SRQ_LIMIT ? srq_attr->srq_limit : 0,
			.error = vs_code_error(result), .site = vs_stack(VS_CALLER));
		vs_leave();
	}
	return result;
}

static int post_srq_ops(struct ibv_srq *srq, struct ibv_ops_wr *op, struct ibv_ops_wr **bad_op)
{
	uint64_t opcode = op ? op->opcode : 0;
	int result = vs_provider_of(srq->context)->post_srq_ops(srq, op, bad_op);

	vs_record_call(VS_VERB_POST_SRQ_OPS, VS_SRQ, srq, opcode, result, VS_CALLER);
	return result;
}

VS_EXPORT int ibv_destroy_srq(struct ibv_srq *srq)
{
	return vs_destroy(VS_VERB_DESTROY_SRQ, VS_SRQ, srq, VS_REAL(ibv_destroy_srq), VS_CALLER);
}

void vs_patch_srqs(struct ibv_context *context, struct vs_context *record)
{
	VS_PATCH_EXTENDED(create_srq_ex);
	VS_PATCH_EXTENDED(post_srq_ops);
}
