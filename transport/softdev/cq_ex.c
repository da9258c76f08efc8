/* The extended way to poll: one entry at a time, read field by field. */
#include "transport/softdev/cq.h"

#define STAMPS (IBV_WC_EX_WITH_COMPLETION_TIMESTAMP | IBV_WC_EX_WITH_COMPLETION_TIMESTAMP_WALLCLOCK)

static struct vs_cq *cq_of(struct ibv_cq_ex *ex)
{
	return vs_cq_of(ibv_cq_ex_to_cq(ex));
}

static int next_poll(struct ibv_cq_ex *ex)
{
	struct vs_cq *cq = cq_of(ex);
	int taken = vs_poll(cq, 1, NULL);

	if (taken <= 0)
		return taken ? -taken : ENOENT;
	ex->wr_id = cq->current.wc.wr_id;
	ex->status = cq->current.wc.status;
	return 0;
}

static void end_poll(struct ibv_cq_ex *ex)
{
	pthread_mutex_unlock(&cq_of(ex)->polling);
}

static int start_poll(struct ibv_cq_ex *ex, struct ibv_poll_cq_attr *attr)
{
	int error;

	if (attr && attr->comp_mask)
		return EINVAL;
	pthread_mutex_lock(&cq_of(ex)->polling);
	error = next_poll(ex);
	if (error)
		end_poll(ex);
	return error;
}

/* Type, field, and the flag without which there is no reader. */
#define READERS(X) \
	X(enum ibv_wc_opcode, opcode, 0) \
	X(uint32_t, vendor_err, 0) \
	X(unsigned, wc_flags, 0) \
	X(uint32_t, byte_len, IBV_WC_EX_WITH_BYTE_LEN) \
	X(__be32, imm_data, IBV_WC_EX_WITH_IMM) \
	X(uint32_t, qp_num, IBV_WC_EX_WITH_QP_NUM) \
	X(uint32_t, src_qp, IBV_WC_EX_WITH_SRC_QP) \
	X(uint32_t, slid, IBV_WC_EX_WITH_SLID) \
	X(uint8_t, sl, IBV_WC_EX_WITH_SL) \
	X(uint8_t, dlid_path_bits, IBV_WC_EX_WITH_DLID_PATH_BITS)

#define DEFINE(type, field, flag) \
	static type read_##field(struct ibv_cq_ex *ex) \
	{ \
		return cq_of(ex)->current.wc.field; \
	}
READERS(DEFINE)

static uint64_t read_completion_ts(struct ibv_cq_ex *ex)
{
	return cq_of(ex)->current.time;
}

static uint64_t read_completion_wallclock_ns(struct ibv_cq_ex *ex)
{
	return cq_of(ex)->current.time + vs_read_clock(CLOCK_REALTIME) - vs_now();
}

struct ibv_cq_ex *vs_create_cq_ex(struct ibv_context *context, struct ibv_cq_init_attr_ex *attr)
{
	uint32_t flags = attr->comp_mask & IBV_CQ_INIT_ATTR_MASK_FLAGS ? attr->flags : 0;
	struct vs_cq *cq;

	if (attr->wc_flags & ~(uint64_t)(IBV_WC_STANDARD_FLAGS | STAMPS) ||
	    attr->comp_mask & ~IBV_CQ_INIT_ATTR_MASK_FLAGS ||
	    flags & ~IBV_CREATE_CQ_ATTR_SINGLE_THREADED)
		return vs_no_object(EOPNOTSUPP);
	cq = vs_make_cq(context, attr->cqe, attr->cq_context, attr->channel, attr->comp_vector);
	if (!cq)
		return NULL;
	cq->stamps = attr->wc_flags & STAMPS;
	cq->ex.start_poll = start_poll;
	cq->ex.next_poll = next_poll;
	cq->ex.end_poll = end_poll;
#define OFFER(type, field, flag) \
	if (!(~attr->wc_flags & (flag))) \
		cq->ex.read_##field = read_##field;
	READERS(OFFER)
	OFFER(uint64_t, completion_ts, IBV_WC_EX_WITH_COMPLETION_TIMESTAMP)
	OFFER(uint64_t, completion_wallclock_ns, IBV_WC_EX_WITH_COMPLETION_TIMESTAMP_WALLCLOCK)
	return &cq->ex;
}
