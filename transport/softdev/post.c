/* From a send request to an entry of the send queue, with all that is refused on the spot. */
#include "transport/softdev/faults.h"
#include "transport/softdev/qp.h"

#define CONTROLLED_QKEY 0x80000000U

static const struct {
	uint8_t type, flags;
	uint8_t barred; /* services that lack it */
	bool in_iwarp;
} operations[] = {
	[IBV_WR_RDMA_WRITE] = { VS_WRITE, 0, VS_UD, true },
	[IBV_WR_RDMA_WRITE_WITH_IMM] = { VS_WRITE, VS_WITH_IMM, VS_UD, false },
	[IBV_WR_SEND] = { VS_SEND, 0, 0, true },
	[IBV_WR_SEND_WITH_IMM] = { VS_SEND, VS_WITH_IMM, 0, false },
	[IBV_WR_RDMA_READ] = { VS_READ, 0, VS_UC | VS_UD, true },
	[IBV_WR_ATOMIC_CMP_AND_SWP] = { VS_COMPARE_SWAP, 0, VS_UC | VS_UD, false },
	[IBV_WR_ATOMIC_FETCH_AND_ADD] = { VS_FETCH_ADD, 0, VS_UC | VS_UD, false },
};

int vs_begin_wqe(struct vs_qp *qp, uint32_t ahead, const struct ibv_send_wr *wr)
{
	uint32_t index = qp->sq.head + ahead;
	struct vs_wqe *wqe = vs_wqe_at(qp, index);
	struct vs_header *header = &wqe->header;
	unsigned opcode = wr->opcode;

	if (opcode >= VS_COUNT(operations) || (vs_fabric->iwarp && !operations[opcode].in_iwarp))
		return EOPNOTSUPP;
	if (operations[opcode].barred & vs_service_of(qp))
		return EINVAL;
	if (index - qp->sq.freed >= qp->attr.cap.max_send_wr)
		return ENOMEM;
	*wqe = (struct vs_wqe){ .wr_id = wr->wr_id,
				.signaled = qp->signal_all || wr->send_flags & IBV_SEND_SIGNALED,
				.fenced = wr->send_flags & IBV_SEND_FENCE };
	header->type = operations[opcode].type;
	header->flags = operations[opcode].flags | vs_service_of(qp) |
			(wr->send_flags & IBV_SEND_SOLICITED ? VS_SOLICITED : 0);
	if (header->flags & VS_WITH_IMM)
		header->imm = wr->imm_data;
	if (header->type >= VS_COMPARE_SWAP) {
		header->address = wr->wr.atomic.remote_addr;
		header->key = wr->wr.atomic.rkey;
		wqe->operands[0] = wr->wr.atomic.compare_add;
		wqe->operands[1] = wr->wr.atomic.swap;
	} else if (header->type != VS_SEND) {
		header->address = wr->wr.rdma.remote_addr;
		header->key = wr->wr.rdma.rkey;
	}
	return 0;
}

int vs_set_sges(const struct vs_qp *qp, struct vs_wqe *wqe, const struct ibv_sge *sges,
		size_t count)
{
	if (count > qp->attr.cap.max_send_sge ||
	    (count > 1 && vs_fabric->iwarp && wqe->header.type == VS_READ))
		return EINVAL;
	wqe->sge_count = (uint8_t)count;
	wqe->is_inline = false;
	wqe->length = 0;
	for (size_t i = 0; i < count; i++) {
		wqe->sges[i] = sges[i];
		wqe->length += sges[i].length;
	}
	return 0;
}

int vs_add_inline(const struct vs_qp *qp, struct vs_wqe *wqe, const void *data, size_t length)
{
	if (vs_is_fetch(wqe->header.type) || wqe->sge_count ||
	    length > qp->attr.cap.max_inline_data - wqe->length)
		return EINVAL;
	if (length)
		memcpy((char *)wqe->sges + wqe->length, data, length);
	wqe->is_inline = true;
	wqe->length += length;
	return 0;
}

int vs_set_destination(const struct vs_qp *qp, struct vs_wqe *wqe, struct ibv_ah *ah, uint32_t qpn,
		       uint32_t qkey)
{
	const struct ibv_ah_attr *to;

	if (!ah || qp->qp.qp_type != IBV_QPT_UD)
		return EINVAL;
	to = &VS_CONTAINER(ah, struct vs_ah, ah)->attr;
	if (ah->pd != qp->qp.pd)
		wqe->status = IBV_WC_LOC_QP_OP_ERR;
	wqe->addressed = true;
	wqe->reachable = vs_is_reachable(to);
	wqe->header.qpn = qpn & VS_24_BITS;
	wqe->header.key = qkey & CONTROLLED_QKEY ? qp->attr.qkey : qkey;
	wqe->header.source_qpn = qp->qp.qp_num;
	wqe->header.code = to->sl;
	if (to->is_global) {
		wqe->header.flags |= VS_WITH_GRH;
		wqe->header.flow =
			(uint32_t)to->grh.traffic_class << 20 | (to->grh.flow_label & 0xfffff);
	}
	return 0;
}

bool vs_takes_sends(const struct vs_qp *qp)
{
	return qp->attr.qp_state >= IBV_QPS_RTS;
}

static bool has_valid_length(const struct vs_wqe *wqe)
{
	if (wqe->header.type >= VS_COMPARE_SWAP)
		return wqe->length == sizeof(uint64_t) ||
		       (wqe->header.flags & VS_MASKED && wqe->length == sizeof(uint32_t));
	return wqe->header.flags & VS_UD || wqe->length <= vs_nic.limits.max_msg_sz;
}

void vs_commit_wqe(struct vs_qp *qp)
{
	struct vs_wqe *wqe = vs_wqe_at(qp, qp->sq.head);

	if (wqe->header.flags & VS_UD) {
		wqe->header.mtu = vs_port_mtu();
		/* Above the MTU it is not sent, and that is no error (C10-93.1.1). */
		if (wqe->length > vs_nic.limits.mtu) {
			wqe->reachable = false;
			wqe->length = 0;
		}
	} else {
		wqe->header.mtu = qp->attr.path_mtu;
		wqe->header.qpn = qp->attr.dest_qp_num;
	}
	if (vs_nic.faulty && !wqe->is_nop)
		vs_fault_sees_post(qp, wqe->header.qpn);
	if (!has_valid_length(wqe))
		wqe->status = IBV_WC_LOC_LEN_ERR;
	else if (vs_is_fetch(wqe->header.type) && !qp->attr.max_rd_atomic)
		wqe->status = IBV_WC_LOC_QP_OP_ERR;
	wqe->header.total = wqe->status ? 0 : (uint32_t)wqe->length;
	wqe->psn = qp->sq.head_psn;
	wqe->packets = wqe->is_nop ? 0 : vs_packets(wqe->header.total, wqe->header.mtu);
	qp->sq.head_psn += wqe->packets;
	qp->sq.head++;
	/* A fault that the next request sets off must not catch this one. */
	if (vs_nic.faulty)
		vs_run_qp(qp);
}

static int build(struct vs_qp *qp, const struct ibv_send_wr *wr)
{
	struct vs_wqe *wqe = vs_wqe_at(qp, qp->sq.head);
	int error = vs_takes_sends(qp) ? vs_begin_wqe(qp, 0, wr) : EINVAL;

	if (!error && qp->qp.qp_type == IBV_QPT_UD)
		error = vs_set_destination(qp, wqe, wr->wr.ud.ah, wr->wr.ud.remote_qpn,
					   wr->wr.ud.remote_qkey);
	if (error)
		return error;
	if (!(wr->send_flags & IBV_SEND_INLINE))
		return vs_set_sges(qp, wqe, wr->sg_list, (size_t)wr->num_sge);
	if ((uint32_t)wr->num_sge > qp->attr.cap.max_send_sge)
		return EINVAL;
	for (int i = 0; i < wr->num_sge && !error; i++)
		error = vs_add_inline(qp, wqe, (void *)(uintptr_t)wr->sg_list[i].addr,
				      wr->sg_list[i].length);
	return error;
}

static int post_list(struct vs_qp *qp, struct ibv_send_wr **wr)
{
	int error = 0;

	if (!vs_enter(qp->qp.context))
		return EIO;
	for (; *wr && !(error = build(qp, *wr)); *wr = (*wr)->next)
		vs_commit_wqe(qp);
	vs_run_qp(qp);
	vs_leave();
	return error;
}

int vs_post_send(struct ibv_qp *outer, struct ibv_send_wr *wr, struct ibv_send_wr **bad)
{
	struct vs_qp *qp = vs_qp_of(outer);
	int error;

	if (qp->extended)
		pthread_mutex_lock(&qp->building);
	error = post_list(qp, &wr);
	if (qp->extended)
		pthread_mutex_unlock(&qp->building);
	if (error && bad)
		*bad = wr;
	return error;
}
