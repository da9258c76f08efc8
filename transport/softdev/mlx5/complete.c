/* Completion rings: their entries, and the events for which the program arms them. */
#include "transport/softdev/mlx5/objects.h"

#define CONSUMED 0
#define ARMING 1
#define SEQUENCE_SHIFT 28
#define SEQUENCE_MASK 3U
#define SL_SHIFT 24
#define GRH_IN_BUFFER (1U << 28)

/* The second of each pair is the vendor's syndrome. */
static const uint8_t syndromes[][2] = {
	[IBV_WC_LOC_LEN_ERR] = { MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR },
	[IBV_WC_LOC_QP_OP_ERR] = { MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR },
	[IBV_WC_LOC_PROT_ERR] = { MLX5_CQE_SYNDROME_LOCAL_PROT_ERR },
	[IBV_WC_WR_FLUSH_ERR] = { MLX5_CQE_SYNDROME_WR_FLUSH_ERR, 0xf9 },
	[IBV_WC_BAD_RESP_ERR] = { MLX5_CQE_SYNDROME_BAD_RESP_ERR },
	[IBV_WC_LOC_ACCESS_ERR] = { MLX5_CQE_SYNDROME_LOCAL_ACCESS_ERR },
	[IBV_WC_REM_INV_REQ_ERR] = { MLX5_CQE_SYNDROME_REMOTE_INVAL_REQ_ERR, 0x8a },
	[IBV_WC_REM_ACCESS_ERR] = { MLX5_CQE_SYNDROME_REMOTE_ACCESS_ERR, 0x88 },
	[IBV_WC_REM_OP_ERR] = { MLX5_CQE_SYNDROME_REMOTE_OP_ERR, 0x89 },
	[IBV_WC_RETRY_EXC_ERR] = { MLX5_CQE_SYNDROME_TRANSPORT_RETRY_EXC_ERR, 0x81 },
	[IBV_WC_RNR_RETRY_EXC_ERR] = { MLX5_CQE_SYNDROME_RNR_RETRY_EXC_ERR, 0x87 },
};

/* An entry of 64 bytes is the second half. */
struct entry {
	char data[sizeof(struct mlx5_cqe64)];
	union {
		struct mlx5_cqe64 cqe;
		struct mlx5_err_cqe error;
	};
};

/* Puts short data into the entry. Returns where, or NULL. */
static void *scatter(struct entry *entry, struct vs_buffers buffers, uint32_t length, uint32_t most)
{
	bool is_short = length <= sizeof(entry->data) / 2;
	void *to = is_short ? (void *)&entry->cqe : entry->data;

	if (!length || length > most || !vs_adapter.gather(buffers, 0, to, length))
		return NULL;
	entry->cqe.op_own |= is_short ? MLX5_INLINE_SCATTER_32 : MLX5_INLINE_SCATTER_64;
	return to;
}

static void describe_send(struct entry *entry, const struct vs_qp *qp, const struct vs_wqe *wqe,
			  uint32_t room)
{
	uint32_t length = wqe->header.total;
	uint64_t *data;

	entry->cqe.op_own = MLX5_CQE_REQ << 4;
	entry->cqe.byte_cnt = htobe32(length);
	if (!qp->direct || !wqe->in_ring || !vs_is_fetch(wqe->header.type))
		return;
	data = scatter(entry, vs_ring_buffers(qp, wqe), length,
		       MIN(room, VS_RECORD(qp, qp->direct)->scatter_sends));
	/* Here the answer to an atomic operation is big-endian at either size. */
	if (data && wqe->header.type != VS_READ && length == sizeof(*data))
		*data = htobe64(*data);
}

static void describe_receive(struct entry *entry, const struct vs_qp *qp, const struct ibv_wc *wc,
			     uint32_t room)
{
	struct mlx5_cqe64 *cqe = &entry->cqe;
	uint32_t source = qp->qp.qp_type == IBV_QPT_UD ? wc->src_qp : qp->attr.dest_qp_num;

	cqe->byte_cnt = htobe32(wc->byte_len);
	cqe->imm_inval_pkey = wc->imm_data;
	cqe->slid = htobe16(wc->slid);
	cqe->flags_rqpn = htobe32(source | (uint32_t)wc->sl << SL_SHIFT |
				  (wc->wc_flags & IBV_WC_GRH ? GRH_IN_BUFFER : 0));
	if (wc->opcode == IBV_WC_RECV_RDMA_WITH_IMM) {
		cqe->op_own = MLX5_CQE_RESP_WR_IMM << 4;
		return;
	}
	cqe->op_own = (wc->wc_flags & IBV_WC_WITH_IMM ? MLX5_CQE_RESP_SEND_IMM : MLX5_CQE_RESP_SEND)
		      << 4;
	if (qp->direct)
		scatter(entry, vs_buffers_of_receive(qp), wc->byte_len,
			MIN(room, VS_RECORD(qp, qp->direct)->scatter_receives));
}

/* `room` is how much data the entry can hold. */
static void describe(struct entry *entry, const struct vs_cqe *cqe, uint32_t room)
{
	const struct vs_qp *qp = cqe->qp;
	const struct vs_wqe *wqe = vs_wqe_at(qp, cqe->sq_freed - 1);
	uint32_t opcode = cqe->is_send ? vs_send_opcode(wqe) : 0;

	entry->cqe.sop_drop_qpn = htobe32(opcode << 24 | qp->qp.qp_num);
	entry->cqe.wqe_counter = htobe16(cqe->is_send ? vs_send_counter(qp, cqe->sq_freed - 1)
						      : qp->receive->counter);
	if (qp->direct)
		entry->cqe.srqn_uidx = htobe32(VS_RECORD(qp, qp->direct)->user_index);
	if (cqe->wc.status) {
		entry->error.op_own = (cqe->is_send ? MLX5_CQE_REQ_ERR : MLX5_CQE_RESP_ERR) << 4;
		entry->error.syndrome = syndromes[cqe->wc.status][0];
		entry->error.vendor_err_synd = syndromes[cqe->wc.status][1];
		return;
	}
	entry->cqe.timestamp = htobe64(vs_now());
	if (cqe->is_send)
		describe_send(entry, qp, wqe, room);
	else
		describe_receive(entry, qp, &cqe->wc, room);
}

/* How far `position` is ahead of an index from the program, which has 24 bits. */
static uint32_t distance(uint32_t position, uint32_t index)
{
	return (position - index) & VS_24_BITS;
}

bool vs_write_cqe(struct vs_cq *cq, struct vs_cqe *cqe, bool solicited)
{
	struct vs_direct_cq *direct = VS_RECORD(cq, cq->direct);
	const struct vs_ring *ring = &direct->ring;
	struct entry entry = { 0 };

	if (!cq->ignores_overrun &&
	    distance(direct->produced, vs_read_doorbell(&ring->doorbell[CONSUMED])) >= ring->count)
		return false;
	describe(&entry, cqe, ring->stride / 2);
	/* The owner bit flips with each lap, and lands last. */
	entry.cqe.op_own |= !!(direct->produced & ring->count);
	vs_adapter.store(vs_ring_at(ring, direct->produced), (char *)(&entry + 1) - ring->stride,
			 ring->stride);
	cqe->position = direct->produced++;
	if (solicited || cqe->wc.status)
		direct->solicited = direct->produced;
	vs_notify_if_armed(direct);
	return true;
}

/* Only a CQ of the verbs is polled through them, so the record is our own memory. */
void vs_consume_cqe(struct vs_cq *cq, const struct vs_cqe *cqe)
{
	VS_RECORD(cq, cq->direct)->ring.doorbell[CONSUMED] =
		htobe32((cqe->position + 1) & VS_24_BITS);
}

/*
 * The record holds the last arming: how many events the program had seen, and how many entries.
 * A first arming may equal the empty record, and then only the register shows it.
 */
void vs_notify_if_armed(struct vs_direct_cq *direct)
{
	uint32_t arming = vs_read_doorbell(&direct->ring.doorbell[ARMING]);
	uint32_t unseen = distance(direct->produced, arming);
	const uint32_t *rung = (uint32_t *)(direct->uar + MLX5_CQ_DOORBELL);

	if (!unseen || (arming >> SEQUENCE_SHIFT ^ direct->events) & SEQUENCE_MASK ||
	    (!arming && !vs_read_doorbell(&rung[1])) ||
	    (arming & MLX5_CQ_DB_REQ_NOT_SOL && direct->produced - direct->solicited >= unseen))
		return;
	direct->events++;
	if (direct->direct.by_command)
		vs_announce_completion(&direct->direct);
	else
		vs_adapter.notify(vs_cq_of(direct->direct.object));
}
