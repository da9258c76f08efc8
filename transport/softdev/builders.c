/* The ibv_wr_*() calls. Requests are built beyond the queue's head, and posted all or none. */
#include "transport/softdev/qp.h"

#define UD_OPS (IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_SEND_WITH_IMM)
#define UC_OPS (UD_OPS | IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM)
#define RC_OPS \
	(UC_OPS | IBV_QP_EX_WITH_RDMA_READ | IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP | \
	 IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD)
#define IWARP_OPS (IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_RDMA_READ)

static struct vs_qp *qp_of(struct ibv_qp_ex *ex)
{
	return vs_qp_of(&ex->qp_base);
}

static void begin(struct ibv_qp_ex *ex, enum ibv_wr_opcode opcode, struct ibv_send_wr wr)
{
	struct vs_qp *qp = qp_of(ex);

	wr.opcode = opcode;
	wr.wr_id = ex->wr_id;
	wr.send_flags = ex->wr_flags;
	/* Each flag of ibv_qp_create_send_ops_flags is the bit of its opcode. */
	if (!qp->build_error)
		qp->build_error = qp->send_ops >> opcode & 1 ? vs_begin_wqe(qp, qp->built++, &wr)
							     : EOPNOTSUPP;
}

/* The request that setters apply to, or NULL after an error. */
static struct vs_wqe *current(struct vs_qp *qp)
{
	if (!qp->built && !qp->build_error)
		qp->build_error = EINVAL;
	return qp->build_error ? NULL : vs_wqe_at(qp, qp->sq.head + qp->built - 1);
}

static void wr_atomic_cmp_swp(struct ibv_qp_ex *ex, uint32_t rkey, uint64_t address,
			      uint64_t compare, uint64_t swap)
{
	begin(ex, IBV_WR_ATOMIC_CMP_AND_SWP,
	      (struct ibv_send_wr){ .wr.atomic = { address, compare, swap, rkey } });
}

static void wr_atomic_fetch_add(struct ibv_qp_ex *ex, uint32_t rkey, uint64_t address, uint64_t add)
{
	begin(ex, IBV_WR_ATOMIC_FETCH_AND_ADD,
	      (struct ibv_send_wr){ .wr.atomic = { address, add, 0, rkey } });
}

static void wr_rdma_read(struct ibv_qp_ex *ex, uint32_t rkey, uint64_t address)
{
	begin(ex, IBV_WR_RDMA_READ, (struct ibv_send_wr){ .wr.rdma = { address, rkey } });
}

static void wr_rdma_write(struct ibv_qp_ex *ex, uint32_t rkey, uint64_t address)
{
	begin(ex, IBV_WR_RDMA_WRITE, (struct ibv_send_wr){ .wr.rdma = { address, rkey } });
}

static void wr_rdma_write_imm(struct ibv_qp_ex *ex, uint32_t rkey, uint64_t address, __be32 imm)
{
	begin(ex, IBV_WR_RDMA_WRITE_WITH_IMM,
	      (struct ibv_send_wr){ .imm_data = imm, .wr.rdma = { address, rkey } });
}

static void wr_send(struct ibv_qp_ex *ex)
{
	begin(ex, IBV_WR_SEND, (struct ibv_send_wr){ 0 });
}

static void wr_send_imm(struct ibv_qp_ex *ex, __be32 imm)
{
	begin(ex, IBV_WR_SEND_WITH_IMM, (struct ibv_send_wr){ .imm_data = imm });
}

static void wr_set_ud_addr(struct ibv_qp_ex *ex, struct ibv_ah *ah, uint32_t qpn, uint32_t qkey)
{
	struct vs_qp *qp = qp_of(ex);
	struct vs_wqe *wqe = current(qp);

	if (wqe)
		qp->build_error = vs_set_destination(qp, wqe, ah, qpn, qkey);
}

static void wr_set_inline_data(struct ibv_qp_ex *ex, void *data, size_t length)
{
	struct vs_qp *qp = qp_of(ex);
	struct vs_wqe *wqe = current(qp);

	if (wqe)
		qp->build_error = vs_add_inline(qp, wqe, data, length);
}

static void wr_set_inline_data_list(struct ibv_qp_ex *ex, size_t count,
				    const struct ibv_data_buf *list)
{
	for (size_t i = 0; i < count; i++)
		wr_set_inline_data(ex, list[i].addr, list[i].length);
}

static void wr_set_sge_list(struct ibv_qp_ex *ex, size_t count, const struct ibv_sge *sges)
{
	struct vs_qp *qp = qp_of(ex);
	struct vs_wqe *wqe = current(qp);

	if (wqe)
		qp->build_error = vs_set_sges(qp, wqe, sges, count);
}

static void wr_set_sge(struct ibv_qp_ex *ex, uint32_t lkey, uint64_t address, uint32_t length)
{
	wr_set_sge_list(ex, 1, &(struct ibv_sge){ address, length, lkey });
}

static void wr_start(struct ibv_qp_ex *ex)
{
	struct vs_qp *qp = qp_of(ex);

	pthread_mutex_lock(&qp->building);
	qp->built = 0;
	qp->build_error = 0;
}

static void wr_abort(struct ibv_qp_ex *ex)
{
	pthread_mutex_unlock(&qp_of(ex)->building);
}

static int post_built(struct vs_qp *qp)
{
	for (uint32_t i = 0; qp->qp.qp_type == IBV_QPT_UD && i < qp->built; i++)
		if (!vs_wqe_at(qp, qp->sq.head + i)->addressed)
			return EINVAL;
	if (!vs_enter(qp->qp.context))
		return EIO;
	if (!vs_takes_sends(qp))
		return vs_leave_with(EINVAL);
	for (uint32_t i = 0; i < qp->built; i++)
		vs_commit_wqe(qp);
	vs_run_qp(qp);
	return vs_leave_with(0);
}

static int wr_complete(struct ibv_qp_ex *ex)
{
	struct vs_qp *qp = qp_of(ex);
	int error = qp->build_error ? qp->build_error : post_built(qp);

	pthread_mutex_unlock(&qp->building);
	return error;
}

int vs_offer_builders(struct vs_qp *qp, uint64_t send_ops)
{
	uint8_t service = vs_service_of(qp);
	uint64_t known = service == VS_UD ? UD_OPS : service == VS_UC ? UC_OPS : RC_OPS;
	struct ibv_qp_ex *ex = &qp->ex;

	if (send_ops & ~(vs_fabric->iwarp ? IWARP_OPS : known))
		return EOPNOTSUPP;
	qp->extended = true;
	qp->send_ops = send_ops;
	pthread_mutex_init(&qp->building, NULL);
	ex->wr_atomic_cmp_swp = wr_atomic_cmp_swp;
	ex->wr_atomic_fetch_add = wr_atomic_fetch_add;
	ex->wr_rdma_read = wr_rdma_read;
	ex->wr_rdma_write = wr_rdma_write;
	ex->wr_rdma_write_imm = wr_rdma_write_imm;
	ex->wr_send = wr_send;
	ex->wr_send_imm = wr_send_imm;
	ex->wr_set_ud_addr = wr_set_ud_addr;
	ex->wr_set_inline_data = wr_set_inline_data;
	ex->wr_set_inline_data_list = wr_set_inline_data_list;
	ex->wr_set_sge = wr_set_sge;
	ex->wr_set_sge_list = wr_set_sge_list;
	ex->wr_start = wr_start;
	ex->wr_complete = wr_complete;
	ex->wr_abort = wr_abort;
	return 0;
}

struct ibv_qp_ex *ibv_qp_to_qp_ex(struct ibv_qp *qp)
{
	return vs_qp_of(qp)->extended ? &vs_qp_of(qp)->ex : NULL;
}
