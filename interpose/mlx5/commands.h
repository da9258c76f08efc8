/*
 * Decodes the firmware commands that programs send through DEVX, and their replies, into the terms
 * of verbs. The layouts are those of rdma-core's mlx5_ifc.h and UCX's ib_mlx5_ifc.h. What lies
 * beyond the end of a short command reads as zero.
 */
#ifndef VS_INTERPOSE_MLX5_COMMANDS_H
#define VS_INTERPOSE_MLX5_COMMANDS_H

#include <infiniband/verbs.h>
#include <stdbool.h>

enum vs_devx_opcode {
	VS_CREATE_MKEY = 0x200,
	VS_CREATE_CQ = 0x400,
	VS_CREATE_QP = 0x500,
	VS_RST2INIT_QP = 0x502,
	VS_INIT2RTR_QP = 0x503,
	VS_RTR2RTS_QP = 0x504,
	VS_RTS2RTS_QP = 0x505,
	VS_SQERR2RTS_QP = 0x506,
	VS_2ERR_QP = 0x507,
	VS_2RST_QP = 0x50a,
	VS_QUERY_QP = 0x50b,
	VS_SQD2RTS_QP = 0x50c,
	VS_INIT2INIT_QP = 0x50e,
	VS_CREATE_DCT = 0x710,
	VS_CREATE_XRQ = 0x717,
	VS_CREATE_RMP = 0x90c,
};

struct vs_devx_message {
	const uint8_t *bytes;
	size_t size;
};

/* In memory that mlx5dv_devx_umem_reg has given a number. */
struct vs_devx_place {
	uint32_t umem;
	uint64_t offset;
};

/* `number` is that of what was made. */
struct vs_devx_reply {
	uint32_t status, syndrome, number;
};

struct vs_devx_qp {
	enum ibv_qp_type type;
	uint32_t pdn, send_cqn, recv_cqn, srqn;
	bool has_srq;
	uint32_t send_blocks, receives;
	struct vs_devx_place send_ring, doorbells;
};

struct vs_devx_cq {
	uint32_t entries, entry_size;
	bool is_zipped, is_collapsed;
	struct vs_devx_place ring;
};

/* An RMP or an XRQ. */
struct vs_devx_srq {
	uint32_t pdn, entries;
	struct vs_devx_place doorbell;
};

/* One that work requests may change, or that covers all memory, has no `length`. */
struct vs_devx_key {
	uint32_t pdn, key, access;
	uint64_t start, length;
};

unsigned vs_devx_opcode(struct vs_devx_message command);
struct vs_devx_reply vs_devx_reply_of(struct vs_devx_message reply);
struct vs_devx_qp vs_devx_qp_of(struct vs_devx_message command);
struct vs_devx_cq vs_devx_cq_of(struct vs_devx_message command);
struct vs_devx_srq vs_devx_srq_of(struct vs_devx_message command);
struct vs_devx_key vs_devx_key_of(struct vs_devx_message command, struct vs_devx_message reply);

/*
 * Returns the mask that ibv_modify_qp would have had, or 0 if the command is no transition.
 * `rights` are the QP's so far, of which a command may change some.
 */
int vs_devx_transition(struct vs_devx_message command, enum ibv_qp_type type, unsigned rights,
		       struct ibv_qp_attr *attr);

#define VS_QUERY_QP_BYTES 16
#define VS_QUERIED_QP_BYTES 272
void vs_devx_write_query(uint8_t command[VS_QUERY_QP_BYTES], uint32_t qpn);
/* Sets the state, and the two PSNs to the next ones. */
void vs_devx_read_query(struct vs_devx_message reply, struct ibv_qp_attr *attr);

#endif
