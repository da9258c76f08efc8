#include "interpose/mlx5/send_ring.h"

#include "interpose/mlx5/copying.h"

#include <infiniband/mlx5dv.h>
#include <sys/param.h>

#define SEGMENT 16U
#define SEGMENTS_IN_BLOCK (MLX5_SEND_WQE_BB / SEGMENT)
#define SEGMENTS_MASK 0x3f

struct control {
	uint8_t opcode, flags, segments;
};

static const struct operation {
	uint8_t opcode;
	enum ibv_wr_opcode verb;
	bool is_remote, is_atomic;
} operations[] = {
	{ MLX5_OPCODE_SEND, IBV_WR_SEND, false, false },
	{ MLX5_OPCODE_SEND_IMM, IBV_WR_SEND_WITH_IMM, false, false },
	{ MLX5_OPCODE_SEND_INVAL, IBV_WR_SEND_WITH_INV, false, false },
	{ MLX5_OPCODE_RDMA_WRITE, IBV_WR_RDMA_WRITE, true, false },
	{ MLX5_OPCODE_RDMA_WRITE_IMM, IBV_WR_RDMA_WRITE_WITH_IMM, true, false },
	{ MLX5_OPCODE_RDMA_READ, IBV_WR_RDMA_READ, true, false },
	{ MLX5_OPCODE_ATOMIC_CS, IBV_WR_ATOMIC_CMP_AND_SWP, true, true },
	{ MLX5_OPCODE_ATOMIC_FA, IBV_WR_ATOMIC_FETCH_AND_ADD, true, true },
	{ MLX5_OPCODE_ATOMIC_MASKED_CS, IBV_WR_ATOMIC_CMP_AND_SWP, true, true },
	{ MLX5_OPCODE_ATOMIC_MASKED_FA, IBV_WR_ATOMIC_FETCH_AND_ADD, true, true },
};

static const struct operation *operation_of(uint8_t opcode)
{
	for (size_t i = 0; i < VS_COUNT(operations); i++)
		if (operations[i].opcode == opcode)
			return &operations[i];
	return NULL;
}

bool vs_wqe_travels(uint8_t opcode)
{
	return operation_of(opcode) != NULL;
}

/* A request may run over the ring's end, but none of its segments does. */
static bool fetch(const struct vs_send_ring *ring, uint16_t index, unsigned segment, void *to,
		  size_t size)
{
	size_t place = (index * SEGMENTS_IN_BLOCK + segment) % (ring->blocks * SEGMENTS_IN_BLOCK);

	return vs_fetch(to, ring->start + place * SEGMENT, size);
}

static uint16_t blocks_of(struct control control)
{
	return howmany(control.segments, SEGMENTS_IN_BLOCK);
}

static bool read_control(const struct vs_send_ring *ring, uint16_t index, struct control *control)
{
	uint16_t ahead = ring->doorbell - index;
	struct mlx5_wqe_ctrl_seg segment;
	uint32_t first, second;

	if (!ring->start || !ahead || ahead > ring->blocks ||
	    !fetch(ring, index, 0, &segment, offsetof(struct mlx5_wqe_ctrl_seg, imm)))
		return false;
	first = be32toh(segment.opmod_idx_opcode);
	second = be32toh(segment.qpn_ds);
	*control = (struct control){ (uint8_t)first, segment.fm_ce_se, second & SEGMENTS_MASK };
	return (uint16_t)(first >> 8) == index && second >> 8 == ring->qpn && control->segments &&
	       blocks_of(*control) <= ahead;
}

static bool is_signaled(struct control control)
{
	return control.flags & MLX5_WQE_CTRL_CQ_UPDATE;
}

/* Inline data may be followed by SGEs. */
static bool read_data(const struct vs_send_ring *ring, unsigned segment, unsigned end,
		      struct vs_ev_mlx5_wqe *wqe)
{
	while (segment < end) {
		struct mlx5_wqe_data_seg data;
		uint32_t length;

		if (!fetch(ring, wqe->index, segment, &data, sizeof(data.byte_count)))
			return false;
		length = be32toh(data.byte_count) & ~MLX5_INLINE_SEG;
		wqe->bytes += length;
		if (be32toh(data.byte_count) & MLX5_INLINE_SEG) {
			segment += howmany(sizeof(data.byte_count) + length, SEGMENT);
			continue;
		}
		if (!fetch(ring, wqe->index, segment++, &data, sizeof(data)))
			return false;
		if (wqe->length)
			continue;
		wqe->addr = be64toh(data.addr);
		wqe->length = length;
		wqe->lkey = be32toh(data.lkey);
	}
	if (wqe->bytes && !wqe->length)
		wqe->flags |= IBV_SEND_INLINE;
	return true;
}

bool vs_read_wqe(const struct vs_send_ring *ring, uint16_t index, struct vs_ev_mlx5_wqe *wqe)
{
	const struct operation *operation;
	struct mlx5_wqe_raddr_seg remote;
	struct control control;
	unsigned segment = 1;

	if (!read_control(ring, index, &control))
		return false;
	operation = operation_of(control.opcode);
	*wqe = (struct vs_ev_mlx5_wqe){
		.index = index,
		.opcode = operation ? operation->verb : IBV_WR_DRIVER1,
		.flags = (is_signaled(control) ? IBV_SEND_SIGNALED : 0) |
			 (control.flags & MLX5_WQE_CTRL_SOLICITED ? IBV_SEND_SOLICITED : 0),
		.awaited = is_signaled(control),
	};
	/* Other services put an address of varying size first. */
	if (!operation || (ring->type != IBV_QPT_RC && ring->type != IBV_QPT_UC))
		return true;
	if (operation->is_remote) {
		if (control.segments < 2 || !fetch(ring, index, segment++, &remote, sizeof(remote)))
			return false;
		wqe->remote_addr = be64toh(remote.raddr);
		wqe->rkey = be32toh(remote.rkey);
	}
	/* A masked atomic has more operands, if they are wide. An atomic's one SGE comes last. */
	if (operation->is_atomic)
		segment = MAX(segment + 1, control.segments - 1U);
	return read_data(ring, segment, control.segments, wqe);
}

bool vs_find_open_wqe(const struct vs_send_ring *ring, uint16_t index, bool is_done,
		      struct vs_ev_mlx5_wqe *wqe)
{
	bool is_found = false, is_awaited = false;
	struct control control;
	uint16_t found = 0;

	for (; !is_awaited && read_control(ring, index, &control); index += blocks_of(control)) {
		if (!is_done && vs_wqe_travels(control.opcode)) {
			is_found = true;
			found = index;
		}
		is_awaited = is_found && is_signaled(control);
		is_done = false;
	}
	if (!is_found || !vs_read_wqe(ring, found, wqe))
		return false;
	wqe->awaited = is_awaited;
	return true;
}
