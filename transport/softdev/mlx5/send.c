/*
 * From a send ring to the adapter's queue. A request is a run of 16-byte segments that begins on a
 * 64-byte block and may wrap. Its list of buffers stays in the ring, and is read for each frame.
 */
#include "transport/softdev/mlx5/objects.h"

#define SEGMENTS_PER_BLOCK (MLX5_SEND_WQE_BB / VS_SEGMENT)
#define INLINE_COUNT_MASK 0x3ffU
#define GRH_PRESENT (1U << 30)
#define GID_INDEX_SHIFT 20
#define FLOW_LABEL_MASK 0xfffffU
/* The modifier of a masked atomic operation gives its size. */
#define MASKED_4_BYTES 8
#define MASKED_8_BYTES 9

static const struct operation {
	uint8_t opcode, type, flags;
	uint8_t barred; /* services that lack it */
} operations[] = {
	{ MLX5_OPCODE_SEND, VS_SEND, 0, 0 },
	{ MLX5_OPCODE_SEND_IMM, VS_SEND, VS_WITH_IMM, 0 },
	{ MLX5_OPCODE_RDMA_WRITE, VS_WRITE, 0, VS_UD },
	{ MLX5_OPCODE_RDMA_WRITE_IMM, VS_WRITE, VS_WITH_IMM, VS_UD },
	{ MLX5_OPCODE_RDMA_READ, VS_READ, 0, VS_UC | VS_UD },
	{ MLX5_OPCODE_ATOMIC_CS, VS_COMPARE_SWAP, 0, VS_UC | VS_UD },
	{ MLX5_OPCODE_ATOMIC_FA, VS_FETCH_ADD, 0, VS_UC | VS_UD },
	{ MLX5_OPCODE_ATOMIC_MASKED_CS, VS_COMPARE_SWAP, VS_MASKED, VS_UC | VS_UD },
	{ MLX5_OPCODE_ATOMIC_MASKED_FA, VS_FETCH_ADD, VS_MASKED, VS_UC | VS_UD },
};

/* Where a request lies. It is kept in place of the request's id. */
union place {
	uint64_t wr_id;
	struct {
		uint16_t counter;
		uint8_t opcode;
		uint8_t at,
			end; /* in segments; once the headers are read, `at` is the first buffer */
	};
};

struct reader {
	const struct vs_ring *ring;
	union place place;
};

static size_t offset_of(const struct reader *reader)
{
	size_t segment = (size_t)reader->place.counter * SEGMENTS_PER_BLOCK + reader->place.at;

	return segment * VS_SEGMENT & (vs_ring_bytes(reader->ring) - 1);
}

/* False if the request ends before them. */
static bool read_segments(struct reader *reader, void *to, size_t size)
{
	for (size_t done = 0; done < size; done += VS_SEGMENT, reader->place.at++) {
		if (reader->place.at >= reader->place.end)
			return false;
		vs_adapter.load((char *)to + done, reader->ring->start + offset_of(reader),
				VS_SEGMENT);
	}
	return true;
}

/* False if inline data runs past the request's end. */
static bool read_buffers(struct reader reader, struct vs_buffers *buffers)
{
	static struct ibv_sge sges[VS_MAX_SEGMENTS + 1];
	const struct vs_ring *ring = reader.ring;
	struct mlx5_wqe_data_seg segment;

	buffers->sges = sges;
	for (;;) {
		size_t data = offset_of(&reader) + sizeof(struct mlx5_wqe_inl_data_seg);
		uint32_t length, first, more;

		if (!read_segments(&reader, &segment, sizeof(segment)))
			return true;
		if (!(be32toh(segment.byte_count) & MLX5_INLINE_SEG)) {
			sges[buffers->count++] = vs_sge_of(&segment);
			continue;
		}
		length = be32toh(segment.byte_count) & INLINE_COUNT_MASK;
		more = (length + sizeof(struct mlx5_wqe_inl_data_seg) - 1) / VS_SEGMENT;
		if (reader.place.at + more > reader.place.end)
			return false;
		reader.place.at += more;
		first = (uint32_t)MIN(length, vs_ring_bytes(ring) - data);
		buffers->unkeyed |= 1ULL << buffers->count;
		sges[buffers->count++] =
			(struct ibv_sge){ (uintptr_t)ring->start + data, first, 0 };
		if (first == length)
			continue;
		buffers->unkeyed |= 1ULL << buffers->count;
		sges[buffers->count++] =
			(struct ibv_sge){ (uintptr_t)ring->start, length - first, 0 };
	}
}

struct vs_buffers vs_ring_buffers(const struct vs_qp *qp, const struct vs_wqe *wqe)
{
	struct vs_buffers buffers = { .pd = qp->qp.pd };

	read_buffers((struct reader){ &VS_RECORD(qp, qp->direct)->sends, { wqe->wr_id } },
		     &buffers);
	/* The program may have written over the request since it was checked. */
	if (vs_is_fetch(wqe->header.type) && buffers.unkeyed)
		buffers.count = 0;
	return buffers;
}

void vs_write_address(struct mlx5_wqe_av *vector, const struct ibv_ah_attr *attr)
{
	*vector =
		(struct mlx5_wqe_av){ .stat_rate_sl = (uint8_t)(attr->static_rate << 4 | attr->sl),
				      .fl_mlid = attr->src_path_bits & 0x7f,
				      .rlid = htobe16(attr->dlid) };
	if (!attr->is_global)
		return;
	vector->tclass = attr->grh.traffic_class;
	vector->hop_limit = attr->grh.hop_limit;
	vector->grh_gid_fl =
		htobe32(GRH_PRESENT | (uint32_t)attr->grh.sgid_index << GID_INDEX_SHIFT |
			(attr->grh.flow_label & FLOW_LABEL_MASK));
	memcpy(vector->rgid, attr->grh.dgid.raw, sizeof(vector->rgid));
}

/* An address vector is one segment, or three if it says so. */
static bool read_destination(struct reader *reader, const struct vs_qp *qp, struct vs_wqe *wqe)
{
	struct vs_ah to = { .ah.pd = qp->qp.pd };
	struct mlx5_wqe_av vector = { 0 };

	if (!read_segments(reader, &vector, VS_SEGMENT) ||
	    (be32toh(vector.dqp_dct) & MLX5_EXTENDED_UD_AV &&
	     !read_segments(reader, (char *)&vector + VS_SEGMENT, sizeof(vector) - VS_SEGMENT)))
		return false;
	to.attr.dlid = be16toh(vector.rlid);
	to.attr.sl = vector.stat_rate_sl & 0xf;
	to.attr.is_global = !!(be32toh(vector.grh_gid_fl) & GRH_PRESENT);
	to.attr.grh.traffic_class = vector.tclass;
	to.attr.grh.flow_label = be32toh(vector.grh_gid_fl) & FLOW_LABEL_MASK;
	memcpy(to.attr.grh.dgid.raw, vector.rgid, sizeof(vector.rgid));
	return !vs_adapter.set_destination(qp, wqe, &to.ah, be32toh(vector.dqp_dct),
					   be32toh(vector.key.qkey.qkey));
}

/* A swap has the new value, the old one, and their masks; an addition its value and one mask. */
static bool read_operands(struct reader *reader, struct vs_wqe *wqe, size_t size)
{
	bool swaps = wqe->header.type == VS_COMPARE_SWAP;
	size_t count = swaps && wqe->header.flags & VS_MASKED ? 4 : 2;
	uint8_t bytes[2 * VS_SEGMENT];
	uint64_t values[4] = { 0 };

	if (!read_segments(reader, bytes, count * size))
		return false;
	for (size_t i = 0; i < count * size; i++)
		values[i / size] = values[i / size] << 8 | bytes[i];
	wqe->operands[0] = values[swaps];
	wqe->operands[1] = values[0];
	wqe->operands[2] = values[swaps ? 3 : 1];
	wqe->operands[3] = values[2];
	return true;
}

static const struct operation *find_operation(uint8_t opcode)
{
	for (size_t i = 0; i < VS_COUNT(operations); i++)
		if (operations[i].opcode == opcode)
			return &operations[i];
	return NULL;
}

/* Reads all after the control segment. Returns the status with which the request fails, if it does.
 */
static enum ibv_wc_status read_request(struct reader *reader, const struct vs_qp *qp,
				       struct vs_wqe *wqe, uint8_t modifier)
{
	const struct operation *operation = find_operation(reader->place.opcode);
	struct vs_buffers buffers = { 0 };
	struct mlx5_wqe_raddr_seg remote;
	size_t size = sizeof(uint64_t);

	if (!operation || operation->barred & vs_service_of(qp))
		return IBV_WC_LOC_QP_OP_ERR;
	wqe->header.type = operation->type;
	wqe->header.flags |= operation->flags;
	if (operation->flags & VS_MASKED && modifier == MASKED_4_BYTES)
		size = sizeof(uint32_t);
	else if (operation->flags & VS_MASKED && modifier != MASKED_8_BYTES)
		return IBV_WC_LOC_QP_OP_ERR;
	if (wqe->header.flags & VS_UD && !read_destination(reader, qp, wqe))
		return IBV_WC_LOC_QP_OP_ERR;
	if (operation->type != VS_SEND) {
		if (!read_segments(reader, &remote, sizeof(remote)))
			return IBV_WC_LOC_QP_OP_ERR;
		wqe->header.address = be64toh(remote.raddr);
		wqe->header.key = be32toh(remote.rkey);
	}
	if ((operation->type >= VS_COMPARE_SWAP && !read_operands(reader, wqe, size)) ||
	    !read_buffers(*reader, &buffers) || (vs_is_fetch(operation->type) && buffers.unkeyed))
		return IBV_WC_LOC_QP_OP_ERR;
	for (uint32_t i = 0; i < buffers.count; i++)
		wqe->length += buffers.sges[i].length;
	return operation->type >= VS_COMPARE_SWAP && wqe->length != size ? IBV_WC_LOC_LEN_ERR
									 : IBV_WC_SUCCESS;
}

/* Takes the next request, which must lie within the `posted` blocks. */
static void take_send(struct vs_direct_qp *direct, struct vs_qp *qp, uint16_t posted)
{
	struct reader reader = { &direct->sends, { .counter = direct->taken, .end = 1 } };
	struct vs_wqe *wqe = vs_wqe_at(qp, qp->sq.head);
	struct mlx5_wqe_ctrl_seg control = { 0 };
	uint32_t first, second, blocks;

	read_segments(&reader, &control, sizeof(control));
	first = be32toh(control.opmod_idx_opcode);
	second = be32toh(control.qpn_ds);
	reader.place.opcode = (uint8_t)first;
	reader.place.end = second & VS_MAX_SEGMENTS;
	blocks = howmany(reader.place.end, SEGMENTS_PER_BLOCK);
	*wqe = (struct vs_wqe){ .in_ring = true,
				.signaled = control.fm_ce_se & MLX5_WQE_CTRL_CQ_UPDATE,
				.fenced = control.fm_ce_se & MLX5_WQE_CTRL_FENCE };
	wqe->header.flags =
		vs_service_of(qp) | (control.fm_ce_se & MLX5_WQE_CTRL_SOLICITED ? VS_SOLICITED : 0);
	if (!blocks || blocks > MIN(posted, direct->sends.count) || second >> 8 != qp->qp.qp_num ||
	    (uint16_t)(first >> 8) != direct->taken) {
		wqe->status = IBV_WC_LOC_QP_OP_ERR;
		blocks = MIN(MAX(blocks, 1), posted);
	} else if (reader.place.opcode == MLX5_OPCODE_NOP) {
		wqe->is_nop = true;
	} else {
		wqe->status = read_request(&reader, qp, wqe, (uint8_t)(first >> 24));
	}
	if (wqe->header.flags & VS_WITH_IMM)
		wqe->header.imm = control.imm;
	wqe->wr_id = reader.place.wr_id;
	direct->taken += blocks;
	vs_adapter.commit_wqe(qp);
}

/* What the adapter's queue has no room for waits in the ring. */
void vs_take_sends(struct vs_direct_qp *direct)
{
	struct vs_qp *qp = vs_qp_of(direct->direct.object);
	const struct vs_sq *sq = &qp->sq;
	uint16_t doorbell;

	if (!direct->sends.count || qp->attr.qp_state < IBV_QPS_RTS)
		return;
	doorbell = (uint16_t)vs_read_doorbell(direct->sends.doorbell);
	while (direct->taken != doorbell && sq->head - sq->done <= sq->mask) {
		take_send(direct, qp, doorbell - direct->taken);
		vs_count(&vs_adapter.nic->activity);
		vs_adapter.run_qp(qp);
	}
}

uint16_t vs_send_counter(const struct vs_qp *qp, uint32_t index)
{
	const struct vs_wqe *wqe = vs_wqe_at(qp, index);

	/* A request of the verbs counts as one block. */
	if (!qp->direct || !vs_wqe_at(qp, index - (index == qp->sq.head))->in_ring)
		return (uint16_t)index;
	return index == qp->sq.head ? VS_RECORD(qp, qp->direct)->taken
				    : (union place){ wqe->wr_id }.counter;
}

uint8_t vs_send_opcode(const struct vs_wqe *wqe)
{
	const struct operation *operation = operations;

	if (wqe->in_ring)
		return (union place){ wqe->wr_id }.opcode;
	while (operation->type != wqe->header.type ||
	       operation->flags != (wqe->header.flags & VS_WITH_IMM))
		operation++;
	return operation->opcode;
}
