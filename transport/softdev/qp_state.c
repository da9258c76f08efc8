/* The states of a queue pair, and which attributes each change needs and allows. */
#include "transport/softdev/driver.h"

#define PLACE (IBV_QP_PKEY_INDEX | IBV_QP_PORT)
#define PATH (IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN)
#define RESPONDING (IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER)
#define REQUESTING (IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC)
#define RIGHTS IBV_QP_ACCESS_FLAGS
#define RUNNING_UC (IBV_QP_CUR_STATE | RIGHTS | IBV_QP_PATH_MIG_STATE)
#define RUNNING \
	{ \
		RUNNING_UC | IBV_QP_MIN_RNR_TIMER, RUNNING_UC, IBV_QP_CUR_STATE | IBV_QP_QKEY \
	}
#define FIRST \
	{ \
		PLACE | RIGHTS, PLACE | RIGHTS, PLACE | IBV_QP_QKEY \
	}
#define ALL(mask) \
	{ \
		mask, mask, mask \
	}

/* For RC, UC and UD. Any state may also go to RESET, and any but that to ERR. */
static const struct transition {
	enum ibv_qp_state from, to;
	int needs[3], allows[3];
} transitions[] = {
	{ IBV_QPS_RESET, IBV_QPS_INIT, FIRST, ALL(0) },
	{ IBV_QPS_INIT, IBV_QPS_INIT, ALL(0), FIRST },
	{ IBV_QPS_INIT,
	  IBV_QPS_RTR,
	  { PATH | RESPONDING, PATH, 0 },
	  { RIGHTS | IBV_QP_PKEY_INDEX, RIGHTS | IBV_QP_PKEY_INDEX,
	    IBV_QP_QKEY | IBV_QP_PKEY_INDEX } },
	{ IBV_QPS_RTR,
	  IBV_QPS_RTS,
	  { IBV_QP_SQ_PSN | REQUESTING, IBV_QP_SQ_PSN, IBV_QP_SQ_PSN },
	  RUNNING },
	{ IBV_QPS_RTS, IBV_QPS_RTS, ALL(0), RUNNING },
	{ IBV_QPS_RTS, IBV_QPS_SQD, ALL(0), ALL(IBV_QP_EN_SQD_ASYNC_NOTIFY) },
	{ IBV_QPS_SQD, IBV_QPS_RTS, ALL(0), RUNNING },
	{ IBV_QPS_SQD,
	  IBV_QPS_SQD,
	  ALL(0),
	  { PLACE | IBV_QP_AV | RIGHTS | RESPONDING | REQUESTING | IBV_QP_PATH_MIG_STATE,
	    IBV_QP_PKEY_INDEX | IBV_QP_AV | RIGHTS | IBV_QP_PATH_MIG_STATE,
	    IBV_QP_PKEY_INDEX | IBV_QP_QKEY } },
	{ IBV_QPS_SQE,
	  IBV_QPS_RTS,
	  ALL(0),
	  { 0, IBV_QP_CUR_STATE | RIGHTS, IBV_QP_CUR_STATE | IBV_QP_QKEY } },
};

/* Bit, field, and the largest value. */
#define NUMBERS(X) \
	X(IBV_QP_EN_SQD_ASYNC_NOTIFY, en_sqd_async_notify, UINT8_MAX) \
	X(IBV_QP_ACCESS_FLAGS, qp_access_flags, UINT32_MAX) \
	X(IBV_QP_PKEY_INDEX, pkey_index, 0) \
	X(IBV_QP_PORT, port_num, VS_PORT) \
	X(IBV_QP_QKEY, qkey, UINT32_MAX) \
	X(IBV_QP_PATH_MTU, path_mtu, vs_port_mtu()) \
	X(IBV_QP_TIMEOUT, timeout, 31) \
	X(IBV_QP_RETRY_CNT, retry_cnt, 7) \
	X(IBV_QP_RNR_RETRY, rnr_retry, 7) \
	X(IBV_QP_MAX_QP_RD_ATOMIC, max_rd_atomic, vs_nic.limits.max_qp_rd_atom) \
	X(IBV_QP_MIN_RNR_TIMER, min_rnr_timer, 31) \
	X(IBV_QP_MAX_DEST_RD_ATOMIC, max_dest_rd_atomic, vs_nic.limits.max_qp_rd_atom) \
	X(IBV_QP_PATH_MIG_STATE, path_mig_state, IBV_MIG_MIGRATED) \
	X(IBV_QP_DEST_QPN, dest_qp_num, VS_24_BITS)

static bool at_most(uint64_t value, uint64_t most)
{
	return value <= most;
}

static bool has_valid_values(const struct ibv_qp_attr *attr, int mask)
{
#define CHECK(bit, field, most) \
	if (mask & (bit) && !at_most(attr->field, most)) \
		return false;
	NUMBERS(CHECK)
	return !(mask & IBV_QP_PORT && !attr->port_num) &&
	       !(mask & IBV_QP_PATH_MTU && !attr->path_mtu) &&
	       !(mask & IBV_QP_AV && !vs_is_valid_address(&attr->ah_attr));
}

static bool is_allowed(const struct vs_qp *qp, enum ibv_qp_state to, int mask)
{
	enum ibv_qp_state from = qp->attr.qp_state;
	int type = (int)qp->qp.qp_type - IBV_QPT_RC;

	mask &= ~IBV_QP_STATE;
	if (to == IBV_QPS_RESET || to == IBV_QPS_ERR)
		return !mask && (to == IBV_QPS_RESET || from != IBV_QPS_RESET);
	for (size_t i = 0; i < VS_COUNT(transitions); i++) {
		const struct transition *row = &transitions[i];

		if (row->from == from && row->to == to)
			return !(row->needs[type] & ~mask) &&
			       !(mask & ~(row->needs[type] | row->allows[type])) &&
			       !(from == IBV_QPS_SQD && qp->attr.sq_draining &&
				 (mask || to != from));
	}
	return false;
}

void vs_reset_qp(struct vs_qp *qp)
{
	struct vs_responder *responder = &qp->responder;

	vs_stop_responding(qp);
	vs_stop_timer(qp);
	vs_purge_cq(qp->qp.send_cq, qp);
	vs_purge_cq(qp->qp.recv_cq, qp);
	if (responder->has_receive)
		qp->rq->held--;
	qp->own_rq.count = qp->own_rq.held = qp->own_rq.taken = 0;
	if (qp->direct)
		vs_nic.driver->reset(qp);
	qp->sq =
		(struct vs_sq){ .wqes = qp->sq.wqes, .stride = qp->sq.stride, .mask = qp->sq.mask };
	*responder = (struct vs_responder){ .fetches = responder->fetches,
					    .atomics = responder->atomics };
	qp->attr = (struct ibv_qp_attr){ .cap = qp->attr.cap };
	qp->reachable = false;
	vs_run_qp(qp);
}

void vs_fail_qp(struct vs_qp *qp)
{
	if (qp->attr.qp_state == IBV_QPS_ERR)
		return;
	qp->attr.qp_state = IBV_QPS_ERR;
	qp->attr.sq_draining = false;
	vs_flush_sends(qp);
	vs_flush_receives(qp);
	if (qp->qp.srq)
		vs_raise(qp->qp.context, IBV_EVENT_QP_LAST_WQE_REACHED, &qp->qp);
	/* It ends an iWARP connection, which the connection manager must notice. */
	if (vs_fabric->iwarp)
		vs_set_alarm(0);
}

void vs_break_qp(struct vs_qp *qp, enum ibv_event_type event)
{
	vs_raise(qp->qp.context, event, &qp->qp);
	vs_fail_qp(qp);
}

void vs_fail_overrun_qps(void)
{
	struct vs_qp *qp;

	vs_nic.overrun = false;
	DL_FOREACH(vs_nic.qps, qp)
		if (qp->attr.qp_state != IBV_QPS_RESET && qp->attr.qp_state != IBV_QPS_ERR &&
		    (vs_cq_of(qp->qp.send_cq)->overrun || vs_cq_of(qp->qp.recv_cq)->overrun))
			vs_break_qp(qp, IBV_EVENT_QP_FATAL);
}

void vs_apply_qp_attr(struct vs_qp *qp, const struct ibv_qp_attr *attr, int mask)
{
	enum ibv_qp_state to = mask & IBV_QP_STATE ? attr->qp_state : qp->attr.qp_state;

	if (to == IBV_QPS_SQD && qp->attr.qp_state == IBV_QPS_RTS) {
		qp->attr.sq_draining = true;
		qp->attr.en_sqd_async_notify = false;
	}
#define TAKE(bit, field, most) \
	if (mask & (bit)) \
		qp->attr.field = attr->field;
	NUMBERS(TAKE)
	if (mask & IBV_QP_AV) {
		qp->attr.ah_attr = attr->ah_attr;
		qp->reachable = vs_is_reachable(&attr->ah_attr);
	}
	if (mask & IBV_QP_RQ_PSN)
		qp->responder.psn = attr->rq_psn & VS_24_BITS;
	if (mask & IBV_QP_SQ_PSN)
		qp->sq.unacked_psn = qp->sq.sent_psn = qp->sq.head_psn = attr->sq_psn & VS_24_BITS;
	if (to == IBV_QPS_RESET) {
		vs_reset_qp(qp);
	} else if (to == IBV_QPS_ERR) {
		vs_stop_responding(qp);
		vs_fail_qp(qp);
	} else {
		qp->attr.qp_state = to;
		qp->attr.sq_draining &= to == IBV_QPS_SQD;
	}
	vs_run_qp(qp);
}

/* Only the connection manager connects an iWARP QP. SQD means closing, which ends in ERR. */
static int modify_iwarp(struct vs_qp *qp, const struct ibv_qp_attr *given, int mask)
{
	struct ibv_qp_attr attr = *given;
	enum ibv_qp_state from = qp->attr.qp_state;

	if (mask & IBV_QP_STATE) {
		if (attr.qp_state == IBV_QPS_SQD || attr.qp_state == IBV_QPS_SQE)
			attr.qp_state = IBV_QPS_ERR;
		if (attr.qp_state > IBV_QPS_ERR ||
		    (attr.qp_state == IBV_QPS_RTS && from != IBV_QPS_RTS) ||
		    (attr.qp_state != IBV_QPS_RESET && attr.qp_state < from))
			return EINVAL;
	}
	vs_apply_qp_attr(qp, &attr, mask & (IBV_QP_STATE | RIGHTS | IBV_QP_PORT));
	return 0;
}

int vs_modify_qp(struct vs_qp *qp, const struct ibv_qp_attr *attr, int mask)
{
	/* What has arrived by now met the old state. */
	vs_progress();
	if (mask & (IBV_QP_ALT_PATH | IBV_QP_CAP | IBV_QP_RATE_LIMIT))
		return EOPNOTSUPP;
	if (!has_valid_values(attr, mask) ||
	    (mask & IBV_QP_CUR_STATE && attr->cur_qp_state != qp->attr.qp_state))
		return EINVAL;
	if (vs_fabric->iwarp)
		return modify_iwarp(qp, attr, mask);
	if (!is_allowed(qp, mask & IBV_QP_STATE ? attr->qp_state : qp->attr.qp_state, mask))
		return EINVAL;
	vs_apply_qp_attr(qp, attr, mask);
	return 0;
}

int ibv_modify_qp(struct ibv_qp *outer, struct ibv_qp_attr *attr, int mask)
{
	int error;

	if (!vs_enter(outer->context))
		return EIO;
	error = vs_modify_qp(vs_qp_of(outer), attr, mask);
	if (!error && mask & IBV_QP_STATE)
		outer->state = attr->qp_state;
	return vs_leave_with(error);
}

int ibv_query_qp(struct ibv_qp *outer, struct ibv_qp_attr *attr, int mask,
		 struct ibv_qp_init_attr *init_attr)
{
	const struct vs_qp *qp = vs_qp_of(outer);

	if (!vs_enter(outer->context))
		return EIO;
	*attr = qp->attr;
	attr->cur_qp_state = attr->qp_state;
	if (vs_fabric->iwarp) {
		attr->dest_qp_num = 0;
		attr->ah_attr = (struct ibv_ah_attr){ 0 };
		attr->timeout = attr->retry_cnt = 0;
	} else {
		attr->rq_psn = qp->responder.psn;
		attr->sq_psn = qp->sq.sent_psn & VS_24_BITS;
	}
	*init_attr = (struct ibv_qp_init_attr){ .qp_context = outer->qp_context,
						.send_cq = outer->send_cq,
						.recv_cq = outer->recv_cq,
						.srq = outer->srq,
						.cap = attr->cap,
						.qp_type = outer->qp_type,
						.sq_sig_all = qp->signal_all };
	if (mask & IBV_QP_STATE)
		outer->state = attr->qp_state;
	return vs_leave_with(0);
}
