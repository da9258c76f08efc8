/*
 * Probes of the software libmlx5, in the frame of the conformance suite. They post through a's ring
 * and read a completion ring, so that only the device's own thread can serve them.
 */
#ifndef VS_TESTS_SOFTDEV_RINGS_H
#define VS_TESTS_SOFTDEV_RINGS_H

#include "tests/softdev/conformance/probe.h"

#include <infiniband/mlx5dv.h>

struct completions {
	struct mlx5dv_cq cq;
	uint32_t taken;
};

extern struct sender {
	struct mlx5dv_qp qp;
	uint32_t qpn;
	uint16_t posted; /* blocks */
	struct completions done;
} sender;

void expose_cq(struct ibv_cq *cq, struct completions *ring);
/* Links the ends, and makes `sender` of a. */
void expose_a(void);

/* A signaled request is begun, added to, and rung. Each piece is padded to whole segments. */
struct mlx5_wqe_ctrl_seg *begin_request(uint8_t opcode, uint8_t modifier);
void add(const void *piece, size_t size);
void add_remote(const void *address, uint32_t key);
void add_buffer(const void *address, uint32_t length, uint32_t key);
void add_inline(const void *data, uint32_t length);
void ring_doorbell(void);
/* All three, for a write or a read between the starts of the ends' buffers. */
void transfer(uint8_t opcode, uint32_t length, uint32_t rkey);

/* Waits for the next entry. The first leaves it unconsumed. */
struct mlx5_cqe64 *peek_cqe(const struct completions *ring);
struct mlx5_cqe64 *next_cqe(struct completions *ring);
/* Notes "done COUNTER", or "error SYNDROME/VENDOR'S at COUNTER". */
void note_cqe(struct completions *ring);
bool is_readable(int fd, int wait_ms);

#endif
