/*
 * DEVX: the commands of the adapter's firmware. They are strings of big-endian bit fields, laid out
 * as in mlx5_ifc.h of rdma-core and ib_mlx5_ifc.h of UCX.
 */
#ifndef VS_SOFTDEV_MLX5_COMMANDS_H
#define VS_SOFTDEV_MLX5_COMMANDS_H

#include "transport/softdev/mlx5/objects.h"

enum {
	VS_QUERY_HCA_CAP = 0x100,
	VS_CREATE_MKEY = 0x200,
	VS_CREATE_CQ = 0x400,
	VS_CREATE_QP = 0x500,
	VS_RST2INIT_QP = 0x502,
	VS_INIT2RTR_QP = 0x503,
	VS_RTR2RTS_QP = 0x504,
	VS_RTS2RTS_QP = 0x505,
	VS_2ERR_QP = 0x507,
	VS_2RST_QP = 0x50a,
	VS_QUERY_QP = 0x50b,
	VS_QUERY_LAG = 0x842,
	VS_CREATE_RMP = 0x90c,
};

/* In bytes: what every command and reply begins with, and one that has an object's context. */
#define VS_SHORT_COMMAND 16U
#define VS_LONG_COMMAND 272U

/* A field's first bit, counted from the start of the command, and its width. */
#define VS_FIELD(at, width) ((at) << 8 | (width))
#define VS_QPC(at, width) VS_FIELD(0xc0 + (at), width)
#define VS_PATH(at, width) VS_QPC(0xc0 + (at), width)

enum {
	VS_OPCODE = VS_FIELD(0, 16),
	VS_STATUS = VS_FIELD(0, 8),
	VS_OP_MOD = VS_FIELD(0x30, 16),
	VS_OBJECT_NUMBER = VS_FIELD(0x48, 24),

	/* What CREATE_QP sets and QUERY_QP shows. */
	VS_QPC_SERVICE = VS_QPC(0x8, 8),
	VS_QPC_PD = VS_QPC(0x28, 24),
	VS_QPC_LOG_RQ_SIZE = VS_QPC(0x49, 4),
	VS_QPC_LOG_RQ_STRIDE = VS_QPC(0x4d, 3),
	VS_QPC_NO_SQ = VS_QPC(0x50, 1),
	VS_QPC_LOG_SQ_SIZE = VS_QPC(0x51, 4),
	VS_QPC_USER_INDEX = VS_QPC(0x88, 24),
	VS_QPC_SEND_CQ = VS_QPC(0x3e8, 24),
	VS_QPC_RECEIVE_CQ = VS_QPC(0x4e8, 24),
	VS_QPC_RQ_TYPE = VS_QPC(0x565, 3),
	VS_QPC_SRQ = VS_QPC(0x568, 24),
};

enum { VS_OWN_RQ = 0, VS_SHARED_RQ = 1, VS_NO_RQ = 3 };

/* Both buffers have at least VS_SHORT_COMMAND bytes, and `out` is cleared. */
struct vs_command {
	struct ibv_context *context;
	const uint8_t *in;
	uint8_t *out;
	size_t in_size, out_size;
};

static inline uint64_t vs_get(const uint8_t *bytes, unsigned field)
{
	uint64_t value = 0;

	for (unsigned bit = field >> 8, end = bit + (field & 0xff); bit < end; bit++)
		value = value << 1 | (bytes[bit / 8] >> (7 - bit % 8) & 1);
	return value;
}

/* The field must be clear. */
static inline void vs_put(uint8_t *bytes, unsigned field, uint64_t value)
{
	for (unsigned first = field >> 8, bit = first + (field & 0xff); bit-- > first; value >>= 1)
		bytes[bit / 8] |= (uint8_t)((value & 1) << (7 - bit % 8));
}

/* Rounded down, and 0 for 0. */
static inline unsigned vs_log2(uint64_t value)
{
	return 63 - (unsigned)__builtin_clzll(value | 1);
}

/*
 * These return 0 or an errno, from which commands.c makes the reply's status. ENOENT is for a
 * number that names no object, EBADFD for a QP in the wrong state, EMSGSIZE for a short command
 * and ENOSPC for a short reply.
 */

/* create.c. Without the lock. */
int vs_create_object(const struct vs_command *command, struct vs_direct **made);

/* qp_context.c. Both need the lock. */
int vs_change_qp(const struct vs_command *command, struct vs_qp *qp);
int vs_describe_qp(const struct vs_command *command, struct vs_qp *qp);

/* capabilities.c */
int vs_describe_adapter(const struct vs_command *command);

#endif
