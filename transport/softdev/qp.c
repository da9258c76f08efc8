/* Making, finding and destroying queue pairs. */
#include "transport/softdev/qp.h"

#include "transport/softdev/driver.h"

#include <stdlib.h>

#define KNOWN_MASK \
	(IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_CREATE_FLAGS | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS)

static int check(struct ibv_context *context, const struct ibv_qp_init_attr_ex *attr)
{
	const struct vs_limits *limits = &vs_nic.limits;
	const struct ibv_qp_cap *cap = &attr->cap;
	bool unreliable = attr->qp_type == IBV_QPT_UC || attr->qp_type == IBV_QPT_UD;

	if (attr->comp_mask & ~KNOWN_MASK ||
	    (attr->comp_mask & IBV_QP_INIT_ATTR_CREATE_FLAGS && attr->create_flags) ||
	    (attr->qp_type != IBV_QPT_RC && (!unreliable || vs_fabric->iwarp)))
		return EOPNOTSUPP;
	if (!(attr->comp_mask & IBV_QP_INIT_ATTR_PD) || !attr->pd || !attr->send_cq ||
	    !attr->recv_cq)
		return EINVAL;
	if (attr->srq && attr->qp_type == IBV_QPT_UC)
		return EINVAL;
	if (attr->pd->context != context || attr->send_cq->context != context ||
	    attr->recv_cq->context != context || (attr->srq && attr->srq->context != context))
		return EINVAL;
	if (cap->max_send_wr > limits->max_qp_wr || cap->max_send_sge > limits->max_sge ||
	    cap->max_inline_data > limits->max_inline_data)
		return EINVAL;
	if (!attr->srq &&
	    (cap->max_recv_wr > limits->max_qp_wr || cap->max_recv_sge > limits->max_sge))
		return EINVAL;
	return 0;
}

static int open_queues(struct vs_qp *qp)
{
	const struct ibv_qp_cap *cap = &qp->attr.cap;
	struct vs_sq *sq = &qp->sq;
	size_t room = MAX(cap->max_send_sge * sizeof(struct ibv_sge), cap->max_inline_data);

	while (sq->mask + 1 < cap->max_send_wr)
		sq->mask = sq->mask * 2 + 1;
	sq->stride = (uint32_t)(sizeof(struct vs_wqe) + roundup(room, sizeof(uint64_t)));
	sq->wqes = calloc(sq->mask + 1, sq->stride);
	qp->rq = qp->qp.srq ? &vs_srq_of(qp->qp.srq)->rq : &qp->own_rq;
	if (!qp->qp.srq && vs_open_rq(qp->rq, qp->qp.pd, cap->max_recv_wr, cap->max_recv_sge))
		return ENOMEM;
	qp->receive = malloc(qp->rq->stride);
	return sq->wqes && qp->receive ? 0 : ENOMEM;
}

static void free_qp(struct vs_qp *qp)
{
	free(qp->responder.fetches);
	free(qp->receive);
	free(qp->own_rq.wqes);
	free(qp->sq.wqes);
	free(qp);
}

static void count_user(struct vs_qp *qp, int change)
{
	vs_pd_of(qp->qp.pd)->users += change;
	vs_cq_of(qp->qp.send_cq)->users += change;
	vs_cq_of(qp->qp.recv_cq)->users += change;
	if (qp->qp.srq)
		vs_srq_of(qp->qp.srq)->users += change;
	vs_context_of(qp->qp.context)->qps += change;
	if (vs_nic.node->has_qps != !!vs_nic.qps) {
		vs_nic.node->has_qps = vs_nic.qps;
		vs_count_crowd();
	}
}

static int install(struct vs_qp *qp)
{
	if (!vs_enter(qp->qp.context))
		return EIO;
	if (vs_context_of(qp->qp.context)->qps < vs_nic.limits.max_qp)
		qp->qp.qp_num = vs_take_qpn(vs_nic.id);
	if (!qp->qp.qp_num)
		return vs_leave_with(ENOMEM);
	qp->qp.handle = vs_nic.handles++;
	qp->ordinal = ++vs_nic.qps_made;
	vs_nic.qp_table[qp->qp.qp_num % VS_QP_SLOTS] = qp;
	DL_APPEND(vs_nic.qps, qp);
	count_user(qp, 1);
	return vs_leave_with(0);
}

static void uninstall(struct vs_qp *qp)
{
	vs_progress();
	vs_release_direct(&qp->direct);
	qp->own_rq.direct = NULL;
	vs_reset_qp(qp);
	vs_discard_items(&vs_context_of(qp->qp.context)->events, &qp->qp);
	vs_nic.qp_table[qp->qp.qp_num % VS_QP_SLOTS] = NULL;
	vs_release_qpn(qp->qp.qp_num);
	DL_DELETE(vs_nic.qps, qp);
	count_user(qp, -1);
}

/* It grants exactly what was asked for, so that a program that relies on more finds out. */
struct ibv_qp *vs_create_qp_ex(struct ibv_context *context, struct ibv_qp_init_attr_ex *attr)
{
	int error = check(context, attr);
	struct vs_qp *qp = error ? NULL : calloc(1, sizeof(*qp));

	if (!qp)
		return vs_no_object(error ? error : ENOMEM);
	qp->qp = (struct ibv_qp){ .context = context,
				  .qp_context = attr->qp_context,
				  .pd = attr->pd,
				  .send_cq = attr->send_cq,
				  .recv_cq = attr->recv_cq,
				  .srq = attr->srq,
				  .qp_type = attr->qp_type,
				  .mutex = PTHREAD_MUTEX_INITIALIZER,
				  .cond = PTHREAD_COND_INITIALIZER };
	qp->signal_all = attr->sq_sig_all;
	qp->attr.cap = attr->cap;
	qp->attr.cap.max_send_sge = MAX(attr->cap.max_send_sge, 1);
	qp->attr.cap.max_recv_sge = attr->srq ? 0 : MAX(attr->cap.max_recv_sge, 1);
	if (attr->srq)
		qp->attr.cap.max_recv_wr = 0;
	error = open_queues(qp);
	if (!error && attr->comp_mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS)
		error = vs_offer_builders(qp, attr->send_ops_flags);
	if (!error)
		error = install(qp);
	if (error) {
		free_qp(qp);
		return vs_no_object(error);
	}
	attr->cap = qp->attr.cap;
	return &qp->qp;
}

struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *attr)
{
	struct ibv_qp_init_attr_ex extended = { .comp_mask = IBV_QP_INIT_ATTR_PD, .pd = pd };
	struct ibv_qp *qp;

	memcpy(&extended, attr, offsetof(struct ibv_qp_init_attr_ex, comp_mask));
	qp = vs_create_qp_ex(pd->context, &extended);
	attr->cap = extended.cap;
	return qp;
}

int ibv_destroy_qp(struct ibv_qp *outer)
{
	struct vs_qp *qp = vs_qp_of(outer);

	if (!vs_enter(outer->context))
		return EIO;
	uninstall(qp);
	vs_leave();
	vs_await_acks(&outer->mutex, &outer->cond, &outer->events_completed, qp->async_given);
	free_qp(qp);
	return 0;
}
VS_UNHOOKED(destroy_qp);

void vs_release_qps(struct ibv_context *context)
{
	struct vs_qp *qp, *next;

	DL_FOREACH_SAFE(vs_nic.qps, qp, next)
		if (qp->qp.context == context)
			uninstall(qp);
}

struct vs_qp *vs_find_qp(uint32_t qpn)
{
	struct vs_qp *qp = vs_nic.qp_table[qpn % VS_QP_SLOTS];

	return qp && qp->qp.qp_num == qpn ? qp : NULL;
}

void vs_run_qp(struct vs_qp *qp)
{
	bool busy = vs_respond(qp);

	busy |= vs_transmit(qp);
	if (busy == qp->busy)
		return;
	qp->busy = busy;
	if (busy) {
		DL_APPEND2(vs_nic.busy_qps, qp, prev_busy, next_busy);
		vs_look_again_soon();
	} else {
		DL_DELETE2(vs_nic.busy_qps, qp, prev_busy, next_busy);
	}
}
