/* What the adapter says of itself. It lacks what is not set here, such as DC and tag matching. */
#include "transport/softdev/mlx5/commands.h"

#define CAP(at, width) VS_FIELD(0x80 + (at), width)

enum { GENERAL = 0, ATOMICS = 3 };

static void describe_general(uint8_t *out)
{
	const struct vs_limits *limits = &vs_adapter.nic->limits;
	const struct {
		unsigned field;
		uint64_t value;
	} capabilities[] = {
		{ CAP(0x80, 8), vs_log2(limits->max_srq_wr) },	    /* log_max_srq_sz */
		{ CAP(0x88, 8), vs_log2(limits->max_qp_wr) },	    /* log_max_qp_sz */
		{ CAP(0x9b, 5), vs_log2(limits->max_qp) },	    /* log_max_qp */
		{ CAP(0xab, 5), vs_log2(limits->max_srq) },	    /* log_max_srq */
		{ CAP(0xc8, 8), vs_log2(limits->max_cqe + 1) },	    /* log_max_cq_sz */
		{ CAP(0xdb, 5), vs_log2(limits->max_cq) },	    /* log_max_cq */
		{ CAP(0xea, 6), vs_log2(limits->max_mr) },	    /* log_max_mkey */
		{ CAP(0x100, 8), 1 },				    /* max_indirection */
		{ CAP(0x108, 1), 1 },				    /* fixed_buffer_size */
		{ CAP(0x11a, 6), 16 },				    /* log_max_klm_list_size */
		{ CAP(0x14a, 6), vs_log2(limits->max_qp_rd_atom) }, /* log_max_ra_req_qp */
		{ CAP(0x15a, 6), vs_log2(limits->max_qp_rd_atom) }, /* log_max_ra_res_qp */
		{ CAP(0x1b8, 8), 1 },				    /* num_ports */
		{ CAP(0x1c3, 5), vs_log2(limits->max_msg_sz) },	    /* log_max_msg */
		{ CAP(0x1fc, 4), 1 },				    /* cqe_version */
		{ CAP(0x200, 1), 1 },				    /* compact_address_vector */
		{ CAP(0x215, 1), 1 },				    /* sctr_data_cqe */
		{ CAP(0x21e, 1), 1 },				    /* atomic */
		{ CAP(0x220, 1), 1 },				    /* cq_oi */
		{ CAP(0x23d, 3), 7 },				    /* ud, uc and rc */
		{ CAP(0x258, 8), vs_log2(VS_UAR_BYTES) },	    /* log_pg_sz */
		{ CAP(0x260, 1), 1 },				    /* bf */
		{ CAP(0x26b, 5), vs_log2(VS_BLUEFLAME_BYTES) + 1 }, /* log_bf_reg_size */
		{ CAP(0x290, 16), (uint64_t)VS_MAX_SEGMENTS * VS_SEGMENT }, /* max_wqe_sz_sq */
		{ CAP(0x2b0, 16), limits->max_sge * VS_SEGMENT },	    /* max_wqe_sz_rq */
		{ CAP(0x32b, 5), vs_log2(limits->max_pd) },		    /* log_max_pd */
		{ CAP(0x383, 5), vs_log2(limits->max_srq | 2) }, /* log_max_rmp; 0 is none */
		{ CAP(0x3db, 5), vs_log2(limits->max_srq_wr) },	 /* log_max_wq_sz */
	};

	for (size_t i = 0; i < VS_COUNT(capabilities); i++)
		vs_put(out, capabilities[i].field, capabilities[i].value);
}

static void describe_atomics(uint8_t *out)
{
	vs_put(out, CAP(0x40, 2), 1);	 /* an answer of 8 bytes is in the host's order */
	vs_put(out, CAP(0x46, 1), 1);	 /* which it can do */
	vs_put(out, CAP(0x90, 16), 0xf); /* swap and add, plain and masked */
	/* The sizes in bytes. UCX takes only those that are listed for DC as well. */
	vs_put(out, CAP(0xb0, 16), 4 | 8);
	vs_put(out, CAP(0xd0, 16), 4 | 8);
}

int vs_describe_adapter(const struct vs_command *command)
{
	/* The lowest bit chooses between the current values and the largest, which are the same. */
	uint64_t group = vs_get(command->in, VS_OP_MOD) >> 1;

	/* A reply of zeros says that no ports are bonded. */
	if (vs_get(command->in, VS_OPCODE) == VS_QUERY_LAG)
		return 0;
	if (vs_get(command->in, VS_OPCODE) != VS_QUERY_HCA_CAP ||
	    (group != GENERAL && group != ATOMICS))
		return EOPNOTSUPP;
	if (command->out_size < VS_LONG_COMMAND)
		return ENOSPC;
	(group == GENERAL ? describe_general : describe_atomics)(command->out);
	return 0;
}
