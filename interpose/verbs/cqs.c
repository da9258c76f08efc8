/* The life of completion queues and their channels; arming, events and acknowledgements. */
#include "interpose/verbs/calls.h"

static void emit_channel(struct vs_object *record, struct ibv_context *context, int error,
			 const void *caller)
{
	const struct ibv_comp_channel *channel = record ? record->handle : NULL;

	VS_EMIT(channel_create, .channel = vs_id(record),
		.context = vs_get_id(VS_CONTEXT, context, caller), .fd = channel ? channel->fd : -1,
		.error = error, .site = vs_stack(caller));
}

void vs_adopt_channel(void *record, const void *caller)
{
	struct vs_object *object = record;
	struct ibv_comp_channel *channel = object->handle;

	object->context = channel->context;
	emit_channel(object, channel->context, 0, caller);
}

VS_EXPORT struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *context)
{
	struct ibv_comp_channel *channel = VS_REAL(ibv_create_comp_channel)(context);

	if (vs_enter()) {
		emit_channel(vs_object_add(VS_CHANNEL, channel, context), context,
			     vs_object_error(channel), VS_CALLER);
		vs_leave();
	}
	return channel;
}

VS_EXPORT int ibv_destroy_comp_channel(struct ibv_comp_channel *channel)
{
	return vs_destroy(VS_VERB_DESTROY_COMP_CHANNEL, VS_CHANNEL, channel,
			  VS_REAL(ibv_destroy_comp_channel), VS_CALLER);
}

static void emit_cq(struct vs_ev_cq_create *event, const struct vs_cq *record,
		    struct ibv_context *context, const void *caller)
{
	const struct ibv_cq *cq = record ? record->object.handle : NULL;

	event->cq = vs_id(record);
	event->context = vs_get_id(VS_CONTEXT, context, caller);
	event->site = vs_stack(caller);
	if (cq) {
		event->channel = vs_get_id(VS_CHANNEL, cq->channel, caller);
		event->cqe = cq->cqe;
	}
	vs_emit(VS_EV_cq_create, &event->head);
}

void vs_adopt_cq(void *data, const void *caller)
{
	struct vs_cq *record = data;
	struct ibv_cq *cq = record->object.handle;

	record->object.context = cq->context;
	record->completions = 0;
	record->run.polls = 0;
	record->poller_site = 0;
	emit_cq(&(struct vs_ev_cq_create){ .asked_cqe = cq->cqe, .adopted = true }, record,
		cq->context, caller);
}

VS_EXPORT struct ibv_cq *ibv_create_cq(struct ibv_context *context, int cqe, void *cq_context,
				       struct ibv_comp_channel *channel, int comp_vector)
{
	struct ibv_cq *cq = VS_REAL(ibv_create_cq)(context, cqe, cq_context, channel, comp_vector);

	if (vs_enter()) {
		emit_cq(&(struct vs_ev_cq_create){ .asked_cqe = cqe,
						   .comp_vector = (uint32_t)comp_vector,
						   .error = vs_object_error(cq) },
			vs_object_add(VS_CQ, cq, context), context, VS_CALLER);
		vs_leave();
	}
	return cq;
}

struct vs_ev_cq_create vs_describe_cq_request(const struct ibv_cq_init_attr_ex *attr)
{
	return (struct vs_ev_cq_create){
		.asked_cqe = (int32_t)attr->cqe,
		.comp_vector = attr->comp_vector,
		.extended = true,
		.wc_flags = attr->wc_flags,
		.flags = attr->comp_mask & IBV_CQ_INIT_ATTR_MASK_FLAGS ? attr->flags : 0,
	};
}

struct ibv_cq_ex *vs_created_cq(struct ibv_cq_ex *cq, struct ibv_context *context,
				struct vs_ev_cq_create *event, const void *caller)
{
	struct vs_cq *record;

	if (vs_wrapping || !vs_enter())
		return cq;
	event->error = vs_object_error(cq);
	record = vs_object_add(VS_CQ, cq, context);
	emit_cq(event, record, context, caller);
	if (record) {
		record->wc_flags = event->wc_flags;
		vs_patch_extended_cq(cq, record);
	}
	vs_leave();
	return cq;
}

static struct ibv_cq_ex *create_cq_ex(struct ibv_context *context, struct ibv_cq_init_attr_ex *attr)
{
	struct vs_ev_cq_create event = vs_describe_cq_request(attr);

	return vs_created_cq(vs_provider_of(context)->create_cq_ex(context, attr), context, &event,
			     VS_CALLER);
}

VS_EXPORT int ibv_resize_cq(struct ibv_cq *cq, int cqe)
{
	int result = VS_REAL(ibv_resize_cq)(cq, cqe);

	if (vs_enter()) {
		VS_EMIT(cq_resize, .cq = vs_get_id(VS_CQ, cq, VS_CALLER), .asked_cqe = cqe,
			.cqe = cq->cqe, .error = vs_code_error(result),
			.site = vs_stack(VS_CALLER));
		vs_leave();
	}
	return result;
}

/* The value has the moderation's count above its period. */
static int modify_cq(struct ibv_cq *cq, struct ibv_modify_cq_attr *attr)
{
	int result = vs_provider_of(cq->context)->modify_cq(cq, attr);

	vs_record_call(VS_VERB_MODIFY_CQ, VS_CQ, cq,
		       (uint32_t)attr->moderate.cq_count << 16 | attr->moderate.cq_period, result,
		       VS_CALLER);
	return result;
}

VS_EXPORT int ibv_destroy_cq(struct ibv_cq *cq)
{
	return vs_destroy(VS_VERB_DESTROY_CQ, VS_CQ, cq, VS_REAL(ibv_destroy_cq), VS_CALLER);
}

static int req_notify_cq(struct ibv_cq *cq, int solicited_only)
{
	int result = vs_provider_of(cq->context)->context.ops.req_notify_cq(cq, solicited_only);

	if (vs_enter()) {
		struct vs_cq *record = vs_object_get(VS_CQ, cq, VS_CALLER);

		VS_EMIT(cq_arm, .cq = vs_id(record), .solicited_only = solicited_only != 0,
			.found_empty = record && VS_PEEK(record->run.polls),
			.error = vs_code_error(result), .site = vs_traffic_site(VS_CALLER));
		vs_leave();
	}
	return result;
}

VS_EXPORT int ibv_get_cq_event(struct ibv_comp_channel *channel, struct ibv_cq **cq,
			       void **cq_context)
{
	VS_WAIT_SCOPE struct vs_wait wait = { 0 };
	int result;

	if (vs_enter()) {
		if (vs_fd_blocks(channel->fd))
			vs_wait_begin(&wait, VS_VERB_GET_CQ_EVENT,
				      vs_get_id(VS_CHANNEL, channel, VS_CALLER), true, VS_CALLER);
		vs_leave();
	}
	result = VS_REAL(ibv_get_cq_event)(channel, cq, cq_context);
	vs_wait_end(&wait);
	if (result) {
		vs_read_failed(VS_VERB_GET_CQ_EVENT, VS_CHANNEL, channel, VS_CALLER);
	} else if (vs_enter()) {
		VS_EMIT(cq_event, .channel = vs_get_id(VS_CHANNEL, channel, VS_CALLER),
			.cq = vs_get_id(VS_CQ, *cq, VS_CALLER), .site = vs_traffic_site(VS_CALLER));
		vs_leave();
	}
	return result;
}

VS_EXPORT void ibv_ack_cq_events(struct ibv_cq *cq, unsigned int nevents)
{
	/* Acknowledging none changes nothing. */
	if (nevents && vs_enter()) {
		VS_EMIT(cq_ack, .cq = vs_get_id(VS_CQ, cq, VS_CALLER), .count = nevents,
			.site = vs_traffic_site(VS_CALLER));
		vs_leave();
	}
	VS_REAL(ibv_ack_cq_events)(cq, nevents);
}

void vs_patch_cqs(struct ibv_context *context, struct vs_context *record)
{
	VS_PATCH_OP(req_notify_cq);
	VS_PATCH_EXTENDED(create_cq_ex);
	VS_PATCH_EXTENDED(modify_cq);
}
