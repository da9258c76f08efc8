/*
 * Reads requests from the send ring of a QP that the program drives itself. It reads no inline
 * data, immediate or operand, and so must be told where a request begins. Async-signal-safe.
 */
#ifndef VS_INTERPOSE_MLX5_SEND_RING_H
#define VS_INTERPOSE_MLX5_SEND_RING_H

#include "tracepoints/events.h"

/* Indexes count 64-byte blocks, modulo 65,536. */
struct vs_send_ring {
	uintptr_t start;
	uint32_t blocks, qpn;
	enum ibv_qp_type type;
	uint16_t doorbell; /* the index after the last request */
};

/* Whether a request with this MLX5_OPCODE sends a packet. */
bool vs_wqe_travels(uint8_t opcode);

/* These fill in all but the QP. False if there is no such request, or it has been overwritten. */
bool vs_read_wqe(const struct vs_send_ring *ring, uint16_t index, struct vs_ev_mlx5_wqe *wqe);
/*
 * Of the requests from `index` on, or with `is_done` after it, the last that travels before the
 * next CQE is due.
 */
bool vs_find_open_wqe(const struct vs_send_ring *ring, uint16_t index, bool is_done,
		      struct vs_ev_mlx5_wqe *wqe);

#endif
