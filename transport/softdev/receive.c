/* Receive queues, a QP's own and shared ones. */
#include "transport/softdev/driver.h"

#include <stdlib.h>

static struct vs_receive *receive_at(const struct vs_rq *rq, uint32_t index)
{
	uint32_t at = rq->first + index;

	return (void *)(rq->wqes + (size_t)(at < rq->max_wr ? at : at - rq->max_wr) * rq->stride);
}

int vs_open_rq(struct vs_rq *rq, struct ibv_pd *pd, uint32_t max_wr, uint32_t max_sge)
{
	*rq = (struct vs_rq){ .pd = pd, .max_wr = max_wr, .max_sge = max_sge };
	rq->stride = (uint32_t)(sizeof(struct vs_receive) + max_sge * sizeof(struct ibv_sge));
	rq->wqes = calloc(MAX(max_wr, 1), rq->stride);
	return rq->wqes ? 0 : ENOMEM;
}

static int append(struct vs_rq *rq, const struct ibv_recv_wr *wr)
{
	struct vs_receive *receive;

	if ((uint32_t)wr->num_sge > rq->max_sge)
		return EINVAL;
	if (rq->held >= rq->max_wr)
		return ENOMEM;
	rq->held++;
	receive = receive_at(rq, rq->count++);
	*receive = (struct vs_receive){ .wr_id = wr->wr_id, .sge_count = (uint32_t)wr->num_sge };
	for (int i = 0; i < wr->num_sge; i++) {
		receive->sges[i] = wr->sg_list[i];
		receive->length += wr->sg_list[i].length;
	}
	return 0;
}

/* `qp` is NULL for a shared queue. */
static int post(struct ibv_context *context, struct vs_qp *qp, struct vs_rq *rq,
		struct ibv_recv_wr *wr, struct ibv_recv_wr **bad)
{
	int error = EIO;

	if (vs_enter(context)) {
		/* What has arrived by now found the queue empty. */
		if (!rq->count)
			vs_progress();
		error = qp && (qp->qp.srq || qp->attr.qp_state == IBV_QPS_RESET) ? EINVAL : 0;
		while (wr && !error && !(error = append(rq, wr)))
			wr = wr->next;
		if (qp && qp->attr.qp_state == IBV_QPS_ERR)
			vs_flush_receives(qp);
		vs_leave();
	}
	if (error && bad)
		*bad = wr;
	return error;
}

int vs_post_recv(struct ibv_qp *outer, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad)
{
	return post(outer->context, vs_qp_of(outer), vs_qp_of(outer)->rq, wr, bad);
}

int vs_post_srq_recv(struct ibv_srq *srq, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad)
{
	return post(srq->context, NULL, &vs_srq_of(srq)->rq, wr, bad);
}

/* Returns how many were posted, the one that it took among them. */
static uint32_t take_oldest(struct vs_rq *rq, struct vs_receive *receive)
{
	const struct vs_receive *oldest = receive_at(rq, 0);

	if (!rq->count)
		return rq->direct ? vs_nic.driver->take_receive(rq, receive) : 0;
	*receive = *oldest;
	receive->counter = rq->taken++;
	for (uint32_t i = 0; i < oldest->sge_count; i++)
		receive->sges[i] = oldest->sges[i];
	rq->first = rq->first + 1 < rq->max_wr ? rq->first + 1 : 0;
	return rq->count--;
}

bool vs_take_receive(struct vs_qp *qp)
{
	struct vs_srq *srq = qp->qp.srq ? vs_srq_of(qp->qp.srq) : NULL;
	uint32_t posted;

	if (qp->responder.has_receive)
		return true;
	posted = take_oldest(qp->rq, qp->receive);
	if (!posted)
		return false;
	qp->responder.has_receive = true;
	if (srq && posted <= srq->limit) {
		srq->limit = 0;
		vs_raise(srq->srq.context, IBV_EVENT_SRQ_LIMIT_REACHED, &srq->srq);
	}
	return true;
}

void vs_finish_receive(struct vs_qp *qp, struct ibv_wc wc, bool solicited)
{
	wc.wr_id = qp->receive->wr_id;
	wc.qp_num = qp->qp.qp_num;
	qp->responder.has_receive = false;
	vs_complete(qp->qp.recv_cq, &(struct vs_cqe){ .wc = wc, .qp = qp }, solicited);
}

/* Those of a shared queue stay for the other QPs. */
void vs_flush_receives(struct vs_qp *qp)
{
	while (qp->responder.has_receive || (!qp->qp.srq && vs_take_receive(qp)))
		vs_finish_receive(qp, (struct ibv_wc){ .status = IBV_WC_WR_FLUSH_ERR }, false);
}

struct ibv_srq *ibv_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *init)
{
	struct ibv_srq_attr *attr = &init->attr;
	struct vs_srq *srq;
	int error;

	if (!attr->max_wr || attr->max_wr > vs_nic.limits.max_srq_wr ||
	    attr->max_sge > vs_nic.limits.max_sge)
		return vs_no_object(EINVAL);
	srq = calloc(1, sizeof(*srq));
	if (!srq)
		return NULL;
	srq->srq = (struct ibv_srq){ .context = pd->context,
				     .srq_context = init->srq_context,
				     .pd = pd,
				     .mutex = PTHREAD_MUTEX_INITIALIZER,
				     .cond = PTHREAD_COND_INITIALIZER };
	attr->max_sge = MAX(attr->max_sge, 1);
	error = vs_open_rq(&srq->rq, pd, attr->max_wr, attr->max_sge);
	if (!error)
		error = vs_admit(pd->context, &vs_context_of(pd->context)->srqs,
				 vs_nic.limits.max_srq, &srq->srq.handle);
	if (error) {
		free(srq->rq.wqes);
		free(srq);
		return vs_no_object(error);
	}
	vs_pd_of(pd)->users++;
	return &srq->srq;
}
VS_UNHOOKED(create_srq);

static int resize(struct vs_rq *rq, uint32_t max_wr)
{
	struct vs_rq resized;

	if (vs_open_rq(&resized, rq->pd, max_wr, rq->max_sge))
		return ENOMEM;
	for (uint32_t i = 0; i < rq->count; i++)
		memcpy(receive_at(&resized, i), receive_at(rq, i), rq->stride);
	free(rq->wqes);
	rq->wqes = resized.wqes;
	rq->max_wr = max_wr;
	rq->first = 0;
	return 0;
}

int ibv_modify_srq(struct ibv_srq *outer, struct ibv_srq_attr *attr, int mask)
{
	struct vs_srq *srq = vs_srq_of(outer);
	uint32_t max_wr, limit;

	if (!vs_enter(outer->context))
		return EIO;
	max_wr = mask & IBV_SRQ_MAX_WR ? attr->max_wr : srq->rq.max_wr;
	limit = mask & IBV_SRQ_LIMIT ? attr->srq_limit : srq->limit;
	if (mask & ~(IBV_SRQ_MAX_WR | IBV_SRQ_LIMIT) || !max_wr ||
	    max_wr > vs_nic.limits.max_srq_wr || max_wr < srq->rq.held || limit > max_wr)
		return vs_leave_with(EINVAL);
	if (max_wr != srq->rq.max_wr && srq->rq.direct)
		return vs_leave_with(EOPNOTSUPP);
	if (max_wr != srq->rq.max_wr && resize(&srq->rq, max_wr))
		return vs_leave_with(ENOMEM);
	srq->limit = limit;
	return vs_leave_with(0);
}

int ibv_query_srq(struct ibv_srq *outer, struct ibv_srq_attr *attr)
{
	const struct vs_srq *srq = vs_srq_of(outer);

	if (!vs_enter(outer->context))
		return EIO;
	*attr = (struct ibv_srq_attr){ srq->rq.max_wr, srq->rq.max_sge, srq->limit };
	return vs_leave_with(0);
}

int ibv_destroy_srq(struct ibv_srq *outer)
{
	struct vs_context *context = vs_context_of(outer->context);
	struct vs_srq *srq = vs_srq_of(outer);

	if (!vs_enter(outer->context))
		return EIO;
	if (srq->users)
		return vs_leave_with(EBUSY);
	vs_discard_items(&context->events, outer);
	vs_pd_of(outer->pd)->users--;
	context->srqs--;
	vs_release_direct(&srq->rq.direct);
	vs_leave();
	vs_await_acks(&outer->mutex, &outer->cond, &outer->events_completed, srq->async_given);
	free(srq->rq.wqes);
	free(srq);
	return 0;
}
VS_UNHOOKED(destroy_srq);
