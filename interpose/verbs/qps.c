/* The life of queue pairs: creation, transitions, queries and multicast. */
#include "interpose/mlx5/readings.h"
#include "interpose/verbs/builders.h"
#include "interpose/verbs/calls.h"

#include <arpa/inet.h>
#include <endian.h>

static struct vs_ev_qp_create describe_request(const struct ibv_qp_init_attr *attr)
{
	return (struct vs_ev_qp_create){ .type = attr->qp_type,
					 .sq_sig_all = attr->sq_sig_all != 0,
					 .asked_send_wr = attr->cap.max_send_wr,
					 .asked_recv_wr = attr->cap.max_recv_wr,
					 .asked_send_sge = attr->cap.max_send_sge,
					 .asked_recv_sge = attr->cap.max_recv_sge,
					 .asked_inline = attr->cap.max_inline_data };
}

static uint32_t attach_cq(struct ibv_cq *cq, const struct ibv_qp *qp, const void *caller)
{
	struct vs_cq *record = vs_object_get(VS_CQ, cq, caller);

	if (record && qp->qp_type == IBV_QPT_UD)
		record->has_datagrams = true;
	return vs_id(record);
}

/* Of an XRC QP, the pointers that its type does not use may hold anything. */
static void emit_qp(struct vs_ev_qp_create *event, struct vs_qp *record,
		    const struct ibv_qp_cap *granted, const void *caller)
{
	struct ibv_qp *qp = record->object.handle;

	event->qp = vs_id(record);
	event->context = vs_get_id(VS_CONTEXT, qp->context, caller);
	event->qpn = record->qpn = qp->qp_num;
	if (event->type != IBV_QPT_XRC_RECV) {
		event->pd = vs_get_id(VS_PD, qp->pd, caller);
		event->send_cq = attach_cq(qp->send_cq, qp, caller);
	}
	if (event->type != IBV_QPT_XRC_RECV && event->type != IBV_QPT_XRC_SEND) {
		event->recv_cq = attach_cq(qp->recv_cq, qp, caller);
		event->srq = vs_get_id(VS_SRQ, qp->srq, caller);
	}
	event->max_send_wr = granted->max_send_wr;
	event->max_recv_wr = granted->max_recv_wr;
	event->max_send_sge = granted->max_send_sge;
	event->max_recv_sge = granted->max_recv_sge;
	event->max_inline = granted->max_inline_data;
	event->site = vs_stack(caller);
	vs_emit(VS_EV_qp_create, &event->head);
}

/* The library keeps the answer in the QP, where the program would find it. */
static int query_unnoticed(struct ibv_qp *qp, int mask, struct ibv_qp_attr *attr,
			   struct ibv_qp_init_attr *init)
{
	enum ibv_qp_state cached = qp->state;
	int result = VS_REAL(ibv_query_qp)(qp, attr, mask, init);

	qp->state = cached;
	return result;
}

bool vs_query_qp(struct ibv_qp *qp, int mask, struct ibv_qp_attr *attr)
{
	struct ibv_qp_init_attr init;

	return !query_unnoticed(qp, mask, attr, &init);
}

void vs_adopt_qp(void *data, const void *caller)
{
	struct vs_qp *record = data;
	struct ibv_qp *qp = record->object.handle;
	struct ibv_qp_init_attr init = { 0 };
	struct vs_ev_qp_create event;
	struct ibv_qp_attr attr;

	record->object.context = qp->context;
	record->sends = record->receives = 0;
	query_unnoticed(qp, IBV_QP_CAP, &attr, &init);
	event = describe_request(&init);
	event.type = qp->qp_type;
	event.adopted = true;
	emit_qp(&event, record, &init.cap, caller);
	vs_expect_builders(record);
}

struct ibv_qp *vs_created_qp(struct ibv_qp *qp, struct ibv_context *context, struct ibv_pd *pd,
			     struct vs_ev_qp_create *event, const struct ibv_qp_init_attr *attr,
			     const void *caller)
{
	struct vs_qp *record;

	if (vs_wrapping || !vs_enter())
		return qp;
	record = vs_object_add(VS_QP, qp, context);
	if (record)
		emit_qp(event, record, &attr->cap, caller);
	if (record && event->send_ops) {
		vs_expect_builders(record);
		vs_patch_builders(qp, record, event->send_ops);
	}
	if (!qp) {
		event->context = vs_get_id(VS_CONTEXT, context, caller);
		event->pd = vs_known_id(VS_PD, pd);
		event->send_cq = vs_known_id(VS_CQ, attr->send_cq);
		event->recv_cq = vs_known_id(VS_CQ, attr->recv_cq);
		event->srq = vs_known_id(VS_SRQ, attr->srq);
		event->error = vs_object_error(NULL);
		event->site = vs_stack(caller);
		vs_emit(VS_EV_qp_create, &event->head);
	}
	vs_leave();
	return qp;
}

VS_EXPORT struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *qp_init_attr)
{
	struct vs_ev_qp_create event = describe_request(qp_init_attr);

	return vs_created_qp(VS_REAL(ibv_create_qp)(pd, qp_init_attr), pd->context, pd, &event,
			     qp_init_attr, VS_CALLER);
}

struct vs_ev_qp_create vs_describe_qp_request(const struct ibv_qp_init_attr_ex *attr)
{
	/* The extended struct begins with the plain one, as the library itself assumes. */
	struct vs_ev_qp_create event = describe_request((const void *)attr);

	if (attr->comp_mask & IBV_QP_INIT_ATTR_CREATE_FLAGS)
		event.create_flags = attr->create_flags;
	if (attr->comp_mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS)
		event.send_ops = attr->send_ops_flags;
	return event;
}

static struct ibv_qp *create_qp_ex(struct ibv_context *context, struct ibv_qp_init_attr_ex *attr)
{
	struct vs_ev_qp_create event = vs_describe_qp_request(attr);

	return vs_created_qp(vs_provider_of(context)->create_qp_ex(context, attr), context,
			     attr->pd, &event, (const void *)attr, VS_CALLER);
}

static struct ibv_qp *open_qp(struct ibv_context *context, struct ibv_qp_open_attr *attr)
{
	return vs_created_qp(vs_provider_of(context)->open_qp(context, attr), context, NULL,
			     &(struct vs_ev_qp_create){ .type = attr->qp_type },
			     &(struct ibv_qp_init_attr){ 0 }, VS_CALLER);
}

/* A vendor's QP must be adopted before its builders are used. */
VS_EXPORT struct ibv_qp_ex *ibv_qp_to_qp_ex(struct ibv_qp *qp)
{
	if (vs_enter()) {
		struct vs_qp *record = vs_object_get(VS_QP, qp, VS_CALLER);

		if (record)
			vs_patch_builders(qp, record, 0);
		vs_leave();
	}
	return VS_REAL(ibv_qp_to_qp_ex)(qp);
}

static uint32_t look_up_pkey(struct ibv_context *context, uint8_t port, uint16_t index)
{
	int held = vs_objects_hold();
	__be16 pkey;
	int failed = VS_REAL(ibv_query_pkey)(context, port, index, &pkey);

	vs_objects_release(held);
	return failed ? 0 : be16toh(pkey);
}

#define IF(flag, field) (mask & IBV_QP_##flag ? attr->field : 0)

void vs_emit_modify(const struct vs_object *qp, uint8_t *own_port, const struct ibv_qp_attr *attr,
		    int mask, enum vs_interface via, int error, const void *caller)
{
	static const struct ibv_ah_attr none;
	struct ibv_context *context = (struct ibv_context *)qp->context;
	const struct ibv_ah_attr *address = mask & IBV_QP_AV ? &attr->ah_attr : &none;
	const struct ibv_ah_attr *other = mask & IBV_QP_ALT_PATH ? &attr->alt_ah_attr : &none;
	uint8_t port = IF(PORT, port_num) ?: *own_port;
	struct vs_gid_texts gids, other_gids;

	vs_name_gids(context, address, port, &gids);
	vs_name_gids(context, other, port, &other_gids);
	VS_EMIT(qp_modify, .qp = qp->id, .mask = (uint32_t)mask, .state = IF(STATE, qp_state),
		.cur_state = IF(CUR_STATE, cur_qp_state), .port = IF(PORT, port_num),
		.pkey_index = IF(PKEY_INDEX, pkey_index),
		.pkey = mask & IBV_QP_PKEY_INDEX ? look_up_pkey(context, port, attr->pkey_index)
						 : 0,
		.qkey = IF(QKEY, qkey), .access = IF(ACCESS_FLAGS, qp_access_flags),
		.path_mtu = vs_mtu_bytes(IF(PATH_MTU, path_mtu)),
		.dest_qp_num = IF(DEST_QPN, dest_qp_num), .rq_psn = IF(RQ_PSN, rq_psn),
		.sq_psn = IF(SQ_PSN, sq_psn), .max_rd_atomic = IF(MAX_QP_RD_ATOMIC, max_rd_atomic),
		.max_dest_rd_atomic = IF(MAX_DEST_RD_ATOMIC, max_dest_rd_atomic),
		.min_rnr_timer = IF(MIN_RNR_TIMER, min_rnr_timer), .timeout = IF(TIMEOUT, timeout),
		.retry_cnt = IF(RETRY_CNT, retry_cnt), .rnr_retry = IF(RNR_RETRY, rnr_retry),
		VS_ADDRESS(address, &gids), .alt_port = IF(ALT_PATH, alt_port_num),
		.alt_dlid = other->dlid, .alt_dgid = other_gids.destination,
		.alt_pkey_index = IF(ALT_PATH, alt_pkey_index),
		.alt_timeout = IF(ALT_PATH, alt_timeout),
		.path_mig_state = IF(PATH_MIG_STATE, path_mig_state),
		.sqd_notify = IF(EN_SQD_ASYNC_NOTIFY, en_sqd_async_notify),
		.max_send_wr = IF(CAP, cap.max_send_wr), .max_recv_wr = IF(CAP, cap.max_recv_wr),
		.rate_limit = IF(RATE_LIMIT, rate_limit), .via = via, .error = error,
		.site = vs_stack(caller));
	if (!error)
		*own_port = port;
}

static struct vs_claim claim_qp(struct ibv_qp *qp, const void *caller)
{
	struct vs_claim claim = { 0 };

	if (vs_enter()) {
		claim = vs_change_begin(vs_object_get(VS_QP, qp, caller));
		vs_leave();
	}
	return claim;
}

VS_EXPORT int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int attr_mask)
{
	struct vs_claim claim;
	int result;

	if (attr_mask & IBV_QP_STATE)
		vs_mlx5_before_state(VS_QP, qp, attr->qp_state);
	claim = claim_qp(qp, VS_CALLER);
	result = VS_REAL(ibv_modify_qp)(qp, attr, attr_mask);
	if (claim.object && vs_enter()) {
		struct vs_qp *record = (struct vs_qp *)claim.object;

		vs_emit_modify(claim.object, &record->port, attr, attr_mask, VS_VIA_VERBS,
			       vs_code_error(result), VS_CALLER);
		record->modified = true;
		vs_repatch_builders(record);
		vs_change_end(claim, false);
		vs_leave();
	}
	return result;
}

VS_EXPORT int ibv_query_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int attr_mask,
			   struct ibv_qp_init_attr *init_attr)
{
	struct vs_claim claim = claim_qp(qp, VS_CALLER);
	int result = VS_REAL(ibv_query_qp)(qp, attr, attr_mask, init_attr);

	if (claim.object && vs_enter()) {
		if (!result && attr_mask & IBV_QP_STATE)
			VS_EMIT(qp_state, .qp = claim.id, .state = attr->qp_state);
		vs_change_end(claim, false);
		vs_leave();
	}
	return result;
}

void vs_capture_qp(void *data)
{
	struct vs_qp *record = data;
	struct ibv_qp *qp = record->object.handle;
	struct ibv_qp_attr attr;

	/* Whoever modifies a QP past our hooks may also have destroyed it past them. */
	if (record->modified && qp->context == record->object.context &&
	    qp->qp_num == record->qpn && vs_query_qp(qp, IBV_QP_STATE, &attr))
		VS_EMIT(qp_state, .qp = vs_id(record), .state = attr.qp_state);
}

VS_EXPORT int ibv_set_ece(struct ibv_qp *qp, struct ibv_ece *ece)
{
	int result = VS_REAL(ibv_set_ece)(qp, ece);

	vs_record_call(VS_VERB_SET_ECE, VS_QP, qp, ece->options, result, VS_CALLER);
	return result;
}

VS_EXPORT int ibv_attach_mcast(struct ibv_qp *qp, const union ibv_gid *gid, uint16_t lid)
{
	int result = VS_REAL(ibv_attach_mcast)(qp, gid, lid);

	vs_record_call(VS_VERB_ATTACH_MCAST, VS_QP, qp, lid, result, VS_CALLER);
	return result;
}

VS_EXPORT int ibv_detach_mcast(struct ibv_qp *qp, const union ibv_gid *gid, uint16_t lid)
{
	int result = VS_REAL(ibv_detach_mcast)(qp, gid, lid);

	vs_record_call(VS_VERB_DETACH_MCAST, VS_QP, qp, lid, result, VS_CALLER);
	return result;
}

VS_EXPORT int ibv_destroy_qp(struct ibv_qp *qp)
{
	vs_mlx5_before_state(VS_QP, qp, IBV_QPS_RESET);
	return vs_destroy(VS_VERB_DESTROY_QP, VS_QP, qp, VS_REAL(ibv_destroy_qp), VS_CALLER);
}

void vs_patch_qps(struct ibv_context *context, struct vs_context *record)
{
	VS_PATCH_EXTENDED(create_qp_ex);
	VS_PATCH_EXTENDED(open_qp);
}
