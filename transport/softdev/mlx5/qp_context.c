/* Between a QP's context, as commands carry it, and its attributes. */
#include "transport/softdev/mlx5/commands.h"

enum {
	OPTIONS = VS_FIELD(0x80, 32),
	STATE = VS_QPC(0, 4),
	MIGRATION = VS_QPC(0x13, 2),
	LOG_MAX_MESSAGE = VS_QPC(0x43, 5),
	REMOTE_GID = VS_PATH(0x80, 128),
	LOG_FETCHES_SENT = VS_QPC(0x388, 3),
	RNR_RETRIES_LEFT = VS_QPC(0x395, 3),
	RETRIES_LEFT = VS_QPC(0x398, 3),
	LAST_ACKED_PSN = VS_QPC(0x448, 24),
	LOG_FETCHES_TAKEN = VS_QPC(0x488, 3),
	SENDS_DONE = VS_QPC(0x5a0, 16),
	SENDS_POSTED = VS_QPC(0x5b0, 16),
	RECEIVES_TAKEN = VS_QPC(0x5c0, 32),
	RECEIVES_POSTED = VS_QPC(0x5e0, 32),
};

#define MIGRATED 3
#define DRAINING 5

/* The fields that an attribute holds as they are. */
#define NUMBERS(X) \
	X(path_mtu, VS_QPC(0x40, 3)) \
	X(dest_qp_num, VS_QPC(0xa8, 24)) \
	X(pkey_index, VS_PATH(0x10, 16)) \
	X(ah_attr.is_global, VS_PATH(0x28, 1)) \
	X(ah_attr.src_path_bits, VS_PATH(0x29, 7)) \
	X(ah_attr.dlid, VS_PATH(0x30, 16)) \
	X(timeout, VS_PATH(0x40, 5)) \
	X(ah_attr.grh.sgid_index, VS_PATH(0x48, 8)) \
	X(ah_attr.static_rate, VS_PATH(0x54, 4)) \
	X(ah_attr.grh.hop_limit, VS_PATH(0x58, 8)) \
	X(ah_attr.grh.traffic_class, VS_PATH(0x64, 8)) \
	X(ah_attr.grh.flow_label, VS_PATH(0x6c, 20)) \
	X(ah_attr.sl, VS_PATH(0x124, 4)) \
	X(port_num, VS_PATH(0x128, 8)) \
	X(retry_cnt, VS_QPC(0x38d, 3)) \
	X(rnr_retry, VS_QPC(0x390, 3)) \
	X(sq_psn, VS_QPC(0x3c8, 24)) \
	X(min_rnr_timer, VS_QPC(0x4a3, 5)) \
	X(rq_psn, VS_QPC(0x4a8, 24)) \
	X(qkey, VS_QPC(0x540, 32))

/* A right, its field, and the option that lets a later command change it. */
static const struct {
	unsigned access, field, option;
} rights[] = {
	{ IBV_ACCESS_REMOTE_READ, VS_QPC(0x490, 1), 1 << 1 },
	{ IBV_ACCESS_REMOTE_ATOMIC, VS_QPC(0x492, 1), 1 << 2 },
	{ IBV_ACCESS_REMOTE_WRITE, VS_QPC(0x491, 1), 1 << 3 },
};

#define OPTION_QKEY (1 << 5)
#define OPTION_RNR_TIMER (1 << 6)

#define PLACE (IBV_QP_PKEY_INDEX | IBV_QP_PORT)
#define PATH (IBV_QP_ACCESS_FLAGS | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN)
#define RESPONDING (IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER)
#define REQUESTING (IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC)
#define RIGHTS IBV_QP_ACCESS_FLAGS

static const struct transition {
	unsigned opcode;
	enum ibv_qp_state from, to; /* IBV_QPS_UNKNOWN is any state, and then there is no context */
	int takes[3];		    /* for RC, UC and UD */
} transitions[] = {
	{ VS_RST2INIT_QP,
	  IBV_QPS_RESET,
	  IBV_QPS_INIT,
	  { PLACE | RIGHTS, PLACE | RIGHTS, PLACE | IBV_QP_QKEY } },
	{ VS_INIT2RTR_QP, IBV_QPS_INIT, IBV_QPS_RTR, { PATH | RESPONDING, PATH, 0 } },
	{ VS_RTR2RTS_QP,
	  IBV_QPS_RTR,
	  IBV_QPS_RTS,
	  { IBV_QP_SQ_PSN | RIGHTS | REQUESTING, IBV_QP_SQ_PSN | RIGHTS, IBV_QP_SQ_PSN } },
	{ VS_RTS2RTS_QP, IBV_QPS_RTS, IBV_QPS_RTS, { RIGHTS, RIGHTS, 0 } },
	{ VS_2ERR_QP, IBV_QPS_UNKNOWN, IBV_QPS_ERR, { 0 } },
	{ VS_2RST_QP, IBV_QPS_UNKNOWN, IBV_QPS_RESET, { 0 } },
};

/* Returns the attributes that the command's options add. */
static int read_context(const uint8_t *in, const struct vs_qp *qp, struct ibv_qp_attr *attr)
{
	uint64_t options = vs_get(in, OPTIONS);

#define READ(member, field) attr->member = (__typeof__(attr->member))vs_get(in, field);
	NUMBERS(READ)
	attr->ah_attr.port_num = attr->port_num;
	memcpy(attr->ah_attr.grh.dgid.raw, in + (REMOTE_GID >> 8) / 8, sizeof(union ibv_gid));
	attr->max_rd_atomic = (uint8_t)(1 << vs_get(in, LOG_FETCHES_SENT));
	attr->max_dest_rd_atomic = (uint8_t)(1 << vs_get(in, LOG_FETCHES_TAKEN));
	for (size_t i = 0; i < VS_COUNT(rights); i++)
		if (attr->qp_state == IBV_QPS_INIT || options & rights[i].option
			    ? vs_get(in, rights[i].field)
			    : qp->attr.qp_access_flags & rights[i].access)
			attr->qp_access_flags |= rights[i].access;
	if (qp->qp.qp_type == IBV_QPT_UD)
		return options & OPTION_QKEY ? IBV_QP_QKEY : 0;
	return options & OPTION_RNR_TIMER ? IBV_QP_MIN_RNR_TIMER : 0;
}

int vs_change_qp(const struct vs_command *command, struct vs_qp *qp)
{
	const struct transition *row = transitions;
	struct ibv_qp_attr attr = { 0 };
	int mask = IBV_QP_STATE;

	while (row->opcode != vs_get(command->in, VS_OPCODE))
		if (++row == transitions + VS_COUNT(transitions))
			return EOPNOTSUPP;
	attr.qp_state = row->to;
	if (row->from != IBV_QPS_UNKNOWN) {
		if (command->in_size < VS_LONG_COMMAND)
			return EMSGSIZE;
		if (qp->attr.qp_state != row->from)
			return EBADFD;
		mask |= row->takes[qp->qp.qp_type - IBV_QPT_RC] |
			read_context(command->in, qp, &attr);
	}
	return vs_adapter.modify_qp(qp, &attr, mask);
}

/* 0 for an object whose number the program never asked for. */
static uint32_t number_of(const struct vs_direct *direct)
{
	return direct ? direct->number : 0;
}

static void write_attributes(uint8_t *out, const struct vs_qp *qp)
{
	static const uint8_t states[] = {
		[IBV_QPS_RESET] = 0, [IBV_QPS_INIT] = 1, [IBV_QPS_RTR] = 2, [IBV_QPS_RTS] = 3,
		[IBV_QPS_SQE] = 4,   [IBV_QPS_ERR] = 6,	 [IBV_QPS_SQD] = 7
	};
	struct ibv_qp_attr attr = qp->attr;

	attr.sq_psn = qp->sq.sent_psn;
	attr.rq_psn = qp->responder.psn;
#define WRITE(member, field) vs_put(out, field, attr.member);
	NUMBERS(WRITE)
	memcpy(out + (REMOTE_GID >> 8) / 8, attr.ah_attr.grh.dgid.raw, sizeof(union ibv_gid));
	vs_put(out, STATE, attr.sq_draining ? DRAINING : states[attr.qp_state]);
	vs_put(out, MIGRATION, MIGRATED);
	vs_put(out, LOG_MAX_MESSAGE, vs_log2(vs_adapter.nic->limits.max_msg_sz));
	vs_put(out, LOG_FETCHES_SENT, vs_log2(attr.max_rd_atomic));
	vs_put(out, LOG_FETCHES_TAKEN, vs_log2(attr.max_dest_rd_atomic));
	vs_put(out, LAST_ACKED_PSN, qp->sq.unacked_psn - 1);
	vs_put(out, RETRIES_LEFT, attr.retry_cnt - MIN(qp->sq.retries, attr.retry_cnt));
	/* Seven is no count, but means for ever. */
	vs_put(out, RNR_RETRIES_LEFT,
	       attr.rnr_retry -
		       (attr.rnr_retry == 7 ? 0 : MIN(qp->sq.rnr_retries, attr.rnr_retry)));
	for (size_t i = 0; i < VS_COUNT(rights); i++)
		vs_put(out, rights[i].field, !!(attr.qp_access_flags & rights[i].access));
}

/* A queue is filled through the verbs or through its ring, so one term of each sum is 0. */
static void write_queues(uint8_t *out, const struct vs_qp *qp)
{
	static const struct vs_direct_qp without_rings;
	const struct vs_direct_qp *direct = qp->direct ? VS_RECORD(qp, qp->direct) : &without_rings;
	const struct vs_ring *sends = &direct->sends, *receives = &direct->receives.ring;
	const struct ibv_qp_cap *cap = &qp->attr.cap;
	uint16_t sends_waiting = 0, receives_rung = 0;

	if (sends->count)
		sends_waiting = (uint16_t)(vs_read_doorbell(sends->doorbell) - direct->taken);
	if (receives->count)
		receives_rung = (uint16_t)vs_read_doorbell(receives->doorbell);
	vs_put(out, VS_QPC_USER_INDEX, direct->user_index);
	vs_put(out, VS_QPC_NO_SQ, !cap->max_send_wr);
	vs_put(out, VS_QPC_LOG_SQ_SIZE, vs_log2(sends->count ?: qp->sq.mask + 1));
	vs_put(out, VS_QPC_LOG_RQ_SIZE, vs_log2(receives->count ?: cap->max_recv_wr));
	vs_put(out, VS_QPC_LOG_RQ_STRIDE, vs_log2(receives->stride / VS_SEGMENT));
	vs_put(out, VS_QPC_RQ_TYPE,
	       qp->qp.srq	  ? VS_SHARED_RQ
	       : cap->max_recv_wr ? VS_OWN_RQ
				  : VS_NO_RQ);
	vs_put(out, SENDS_DONE, vs_send_counter(qp, qp->sq.done));
	vs_put(out, SENDS_POSTED, vs_send_counter(qp, qp->sq.head) + sends_waiting);
	vs_put(out, RECEIVES_TAKEN, qp->own_rq.taken + direct->receives.taken);
	vs_put(out, RECEIVES_POSTED,
	       (uint16_t)(qp->own_rq.taken + qp->own_rq.count + receives_rung));
}

int vs_describe_qp(const struct vs_command *command, struct vs_qp *qp)
{
	uint8_t *out = command->out;

	if (vs_get(command->in, VS_OPCODE) != VS_QUERY_QP)
		return EOPNOTSUPP;
	if (command->out_size < VS_LONG_COMMAND)
		return ENOSPC;
	vs_put(out, VS_QPC_SERVICE, qp->qp.qp_type - IBV_QPT_RC);
	vs_put(out, VS_QPC_PD, number_of(vs_pd_of(qp->qp.pd)->direct));
	vs_put(out, VS_QPC_SEND_CQ, number_of(vs_cq_of(qp->qp.send_cq)->direct));
	vs_put(out, VS_QPC_RECEIVE_CQ, number_of(vs_cq_of(qp->qp.recv_cq)->direct));
	vs_put(out, VS_QPC_SRQ, qp->qp.srq ? number_of(qp->rq->direct) : 0);
	write_attributes(out, qp);
	write_queues(out, qp);
	return 0;
}
