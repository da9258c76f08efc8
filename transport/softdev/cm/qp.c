/* An id's QP, SRQ and CQs, and the attributes that a connection gives a QP. */
#include "transport/softdev/cm/cm.h"

static int datagram_attributes(struct ibv_qp_attr *attr)
{
	attr->qkey = RDMA_UDP_QKEY;
	if (attr->qp_state == IBV_QPS_INIT)
		return IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY;
	return attr->qp_state == IBV_QPS_RTS ? IBV_QP_STATE | IBV_QP_SQ_PSN : IBV_QP_STATE;
}

/* The reply settles the depths. The RNR timer is the kernel's choice: 0, which means 655 ms. */
static int connected_attributes(const struct vs_id *id, struct ibv_qp_attr *attr)
{
	const struct vs_terms *mine = &id->mine, *theirs = &id->theirs;
	bool knows_peer = id->state > VS_REQUEST_SENT && id->peer_serial;

	attr->max_dest_rd_atomic =
		id->passive ? mine->responder_resources : theirs->initiator_depth;
	attr->max_rd_atomic = id->passive ? mine->initiator_depth : theirs->responder_resources;
	if (attr->qp_state == IBV_QPS_INIT) {
		if (knows_peer)
			attr->qp_access_flags = IBV_ACCESS_REMOTE_WRITE;
		if (knows_peer && attr->max_dest_rd_atomic)
			attr->qp_access_flags |= IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC;
		return IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS;
	}
	if (!knows_peer)
		return -EINVAL;
	if (attr->qp_state == IBV_QPS_RTR) {
		attr->ah_attr = (struct ibv_ah_attr){ .dlid = VS_LID, .port_num = VS_PORT };
		attr->path_mtu = MIN(mine->mtu, theirs->mtu);
		attr->dest_qp_num = theirs->qpn;
		attr->rq_psn = theirs->psn;
		return IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
		       IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
	}
	attr->sq_psn = mine->psn;
	attr->timeout = mine->timeout;
	attr->retry_cnt = mine->retry;
	attr->rnr_retry = theirs->rnr_retry;
	return IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
	       IBV_QP_MAX_QP_RD_ATOMIC;
}

static int attributes(const struct vs_id *id, struct ibv_qp_attr *attr)
{
	*attr = (struct ibv_qp_attr){ .qp_state = attr->qp_state, .port_num = VS_PORT };
	if (!id->id.verbs || attr->qp_state < IBV_QPS_INIT || attr->qp_state > IBV_QPS_RTS)
		return -EINVAL;
	if (!vs_cm.port.iwarp)
		return vs_is_datagram(id) ? datagram_attributes(attr)
					  : connected_attributes(id, attr);
	attr->qp_access_flags = IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ;
	return attr->qp_state == IBV_QPS_RTS ? 0 : IBV_QP_STATE | IBV_QP_ACCESS_FLAGS | IBV_QP_PORT;
}

int rdma_init_qp_attr(struct rdma_cm_id *id, struct ibv_qp_attr *attr, int *mask)
{
	int result;

	vs_soft_lock();
	result = attributes(vs_id_of(id), attr);
	*mask = MAX(result, 0);
	return vs_unlock_with(MAX(-result, 0));
}

static int raise_qp(struct rdma_cm_id *id, struct ibv_qp *qp, enum ibv_qp_state last)
{
	for (enum ibv_qp_state state = IBV_QPS_INIT; state <= last; state++) {
		struct ibv_qp_attr attr = { .qp_state = state };
		int mask;

		if (rdma_init_qp_attr(id, &attr, &mask) ||
		    rdma_seterrno(ibv_modify_qp(qp, &attr, mask)))
			return -1;
	}
	return 0;
}

int vs_connect_qp(struct vs_id *id)
{
	return id->id.qp && !vs_is_datagram(id) ? raise_qp(&id->id, id->id.qp, IBV_QPS_RTS) : 0;
}

int vs_move_qp(struct vs_id *id, enum ibv_qp_state state)
{
	struct ibv_qp_attr attr = { .qp_state = state };

	return id->id.qp ? rdma_seterrno(ibv_modify_qp(id->id.qp, &attr, IBV_QP_STATE)) : 0;
}

static void destroy_cq(struct ibv_cq **cq, struct ibv_comp_channel **channel)
{
	if (*cq)
		ibv_destroy_cq(*cq);
	if (*channel)
		ibv_destroy_comp_channel(*channel);
	*cq = NULL;
	*channel = NULL;
}

/* Only those that were made for the id. */
static void destroy_cqs(struct rdma_cm_id *id)
{
	int saved = errno;

	destroy_cq(&id->send_cq, &id->send_cq_channel);
	destroy_cq(&id->recv_cq, &id->recv_cq_channel);
	errno = saved;
}

static struct ibv_cq *make_cq(struct rdma_cm_id *id, uint32_t entries,
			      struct ibv_comp_channel **channel)
{
	*channel = ibv_create_comp_channel(id->verbs);
	return *channel ? ibv_create_cq(id->verbs, (int)MAX(entries, 1), id, *channel, 0) : NULL;
}

static struct ibv_qp *make_qp(struct rdma_cm_id *id, struct ibv_qp_init_attr_ex *attr)
{
	struct ibv_qp *qp;
	int error;

	if (!attr->recv_cq)
		attr->recv_cq = id->recv_cq =
			make_cq(id, attr->cap.max_recv_wr, &id->recv_cq_channel);
	if (attr->recv_cq && !attr->send_cq)
		attr->send_cq = id->send_cq =
			make_cq(id, attr->cap.max_send_wr, &id->send_cq_channel);
	if (!attr->recv_cq || !attr->send_cq)
		return NULL;
	qp = ibv_create_qp_ex(id->verbs, attr);
	if (!qp || !raise_qp(id, qp, vs_is_datagram(vs_id_of(id)) ? IBV_QPS_RTS : IBV_QPS_INIT))
		return qp;
	error = errno;
	ibv_destroy_qp(qp);
	return vs_no_object(error);
}

int rdma_create_qp_ex(struct rdma_cm_id *id, struct ibv_qp_init_attr_ex *attr)
{
	if (!(attr->comp_mask & IBV_QP_INIT_ATTR_PD) || !attr->pd) {
		attr->comp_mask |= IBV_QP_INIT_ATTR_PD;
		attr->pd = id->pd;
	}
	if (id->qp || !attr->pd || attr->pd->context != id->verbs)
		return rdma_seterrno(EINVAL);
	if (!attr->srq)
		attr->srq = id->srq;
	id->qp = make_qp(id, attr);
	if (!id->qp) {
		destroy_cqs(id);
		return -1;
	}
	id->pd = attr->pd;
	return 0;
}

int rdma_create_qp(struct rdma_cm_id *id, struct ibv_pd *pd, struct ibv_qp_init_attr *attr)
{
	const size_t shared = offsetof(struct ibv_qp_init_attr_ex, comp_mask);
	struct ibv_qp_init_attr_ex extended = { .comp_mask = IBV_QP_INIT_ATTR_PD, .pd = pd };

	memcpy(&extended, attr, shared);
	if (rdma_create_qp_ex(id, &extended))
		return -1;
	memcpy(attr, &extended, shared);
	return 0;
}

void rdma_destroy_qp(struct rdma_cm_id *id)
{
	if (id->qp)
		ibv_destroy_qp(id->qp);
	id->qp = NULL;
	destroy_cqs(id);
}

int rdma_create_srq_ex(struct rdma_cm_id *id, struct ibv_srq_init_attr_ex *attr)
{
	if (!(attr->comp_mask & IBV_SRQ_INIT_ATTR_PD) || !attr->pd) {
		attr->comp_mask |= IBV_SRQ_INIT_ATTR_PD;
		attr->pd = id->pd;
	}
	if (id->srq || !attr->pd || attr->pd->context != id->verbs)
		return rdma_seterrno(EINVAL);
	id->srq = ibv_create_srq_ex(id->verbs, attr);
	if (!id->srq)
		return -1;
	id->pd = attr->pd;
	return 0;
}

int rdma_create_srq(struct rdma_cm_id *id, struct ibv_pd *pd, struct ibv_srq_init_attr *attr)
{
	struct ibv_srq_init_attr_ex extended = { .srq_context = attr->srq_context,
						 .attr = attr->attr,
						 .comp_mask = IBV_SRQ_INIT_ATTR_PD,
						 .pd = pd };
	int result = rdma_create_srq_ex(id, &extended);

	attr->attr = extended.attr;
	return result;
}

void rdma_destroy_srq(struct rdma_cm_id *id)
{
	if (id->srq)
		ibv_destroy_srq(id->srq);
	id->srq = NULL;
}
