#include "tests/softdev/mlx5/rings.h"

#include <poll.h>
#include <sys/param.h>

#define SEGMENT 16

struct sender sender;

static union {
	struct mlx5_wqe_ctrl_seg control;
	char bytes[1024];
} request_built;
static size_t built;

void expose_cq(struct ibv_cq *cq, struct completions *ring)
{
	MUST(mlx5dv_init_obj(&(struct mlx5dv_obj){ .cq = { cq, &ring->cq } }, MLX5DV_OBJ_CQ));
}

void expose_a(void)
{
	link_ends();
	MUST(mlx5dv_init_obj(&(struct mlx5dv_obj){ .qp = { a.qp, &sender.qp } }, MLX5DV_OBJ_QP));
	expose_cq(a.shape.send_cq, &sender.done);
	sender.qpn = a.qp->qp_num;
	a.unpolled = true;
}

struct mlx5_wqe_ctrl_seg *begin_request(uint8_t opcode, uint8_t modifier)
{
	memset(&request_built, 0, sizeof(request_built));
	mlx5dv_set_ctrl_seg(&request_built.control, sender.posted, opcode, modifier, sender.qpn,
			    MLX5_WQE_CTRL_CQ_UPDATE, 0, 0, 0);
	built = SEGMENT;
	return &request_built.control;
}

void add(const void *piece, size_t size)
{
	memcpy(request_built.bytes + built, piece, size);
	built += roundup(size, SEGMENT);
}

void add_remote(const void *address, uint32_t key)
{
	add(&(struct mlx5_wqe_raddr_seg){ htobe64((uintptr_t)address), htobe32(key), 0 }, SEGMENT);
}

void add_buffer(const void *address, uint32_t length, uint32_t key)
{
	struct mlx5_wqe_data_seg segment;

	mlx5dv_set_data_seg(&segment, length, key, (uintptr_t)address);
	add(&segment, sizeof(segment));
}

void add_inline(const void *data, uint32_t length)
{
	struct {
		__be32 count;
		char data[512];
	} piece = { .count = htobe32(length | MLX5_INLINE_SEG) };

	memcpy(piece.data, data, length);
	add(&piece, sizeof(piece.count) + length);
}

void ring_doorbell(void)
{
	request_built.control.qpn_ds |= htobe32((uint32_t)(built / SEGMENT));
	for (size_t at = 0; at < built; at += MLX5_SEND_WQE_BB) {
		size_t block = sender.posted++ % sender.qp.sq.wqe_cnt;

		memcpy((char *)sender.qp.sq.buf + block * MLX5_SEND_WQE_BB,
		       request_built.bytes + at, MLX5_SEND_WQE_BB);
	}
	__atomic_store_n(&sender.qp.dbrec[MLX5_SND_DBR], htobe32(sender.posted), __ATOMIC_RELEASE);
}

void transfer(uint8_t opcode, uint32_t length, uint32_t rkey)
{
	begin_request(opcode, 0);
	add_remote(b.buffer, rkey);
	add_buffer(a.buffer, length, a.mr->lkey);
	ring_doorbell();
}

struct mlx5_cqe64 *peek_cqe(const struct completions *ring)
{
	size_t end = (size_t)(ring->taken % ring->cq.cqe_cnt + 1) * ring->cq.cqe_size;
	struct mlx5_cqe64 *cqe = (struct mlx5_cqe64 *)((char *)ring->cq.buf + end) - 1;
	uint64_t until = end_of_patience();

	do {
		uint8_t last = __atomic_load_n(&cqe->op_own, __ATOMIC_ACQUIRE);

		if (last >> 4 != MLX5_CQE_INVALID &&
		    (last & MLX5_CQE_OWNER_MASK) == ring->taken / ring->cq.cqe_cnt % 2)
			return cqe;
	} while (nap_before(until));
	errno = ETIMEDOUT;
	return need(NULL, "the next completion");
}

struct mlx5_cqe64 *next_cqe(struct completions *ring)
{
	struct mlx5_cqe64 *cqe = peek_cqe(ring);

	ring->cq.dbrec[0] = htobe32(++ring->taken);
	return cqe;
}

void note_cqe(struct completions *ring)
{
	const struct mlx5_err_cqe *cqe = (struct mlx5_err_cqe *)next_cqe(ring);

	if (cqe->op_own >> 4 >= MLX5_CQE_REQ_ERR)
		note("error %#x/%#x at %u", cqe->syndrome, cqe->vendor_err_synd,
		     be16toh(cqe->wqe_counter));
	else
		note("done %u", be16toh(cqe->wqe_counter));
}

bool is_readable(int fd, int wait_ms)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, wait_ms) == 1;
}
