#include "interpose/mlx5/commands.h"

#include "base/units.h"

#include <endian.h>
#include <string.h>

/* A field is its first bit and its width. Bits count from the top of the first byte. */
#define OPCODE 0, 16
#define STATUS 0, 8
#define SYNDROME 32, 32
#define NUMBER 72, 24
#define OPTIONAL_MASK 128, 32
#define WQ_OFFSET 2048, 64
#define WQ_UMEM 2112, 32

#define QPC(bit, width) 192 + (bit), width
#define QP_STATE QPC(0, 4)
#define QP_SERVICE QPC(8, 8)
#define QP_PD QPC(40, 24)
#define QP_MTU QPC(64, 3)
#define QP_LOG_RQ_SIZE QPC(73, 4)
#define QP_LOG_RQ_STRIDE QPC(77, 3)
#define QP_NO_SQ QPC(80, 1)
#define QP_LOG_SQ_SIZE QPC(81, 4)
#define QP_REMOTE_QPN QPC(168, 24)
#define QP_LOG_READS_ISSUED QPC(904, 3)
#define QP_RETRY_COUNT QPC(909, 3)
#define QP_RNR_RETRY QPC(912, 3)
#define QP_NEXT_SEND_PSN QPC(968, 24)
#define QP_SEND_CQN QPC(1000, 24)
#define QP_LOG_READS_SERVED QPC(1160, 3)
#define QP_REMOTE_READ QPC(1168, 1)
#define QP_REMOTE_WRITE QPC(1169, 1)
#define QP_REMOTE_ATOMIC QPC(1170, 1)
#define QP_MIN_RNR_NAK QPC(1187, 5)
#define QP_NEXT_RECEIVE_PSN QPC(1192, 24)
#define QP_RECV_CQN QPC(1256, 24)
#define QP_DOORBELL_OFFSET QPC(1280, 64)
#define QP_QKEY QPC(1344, 32)
#define QP_RQ_TYPE QPC(1381, 3)
#define QP_SRQN QPC(1384, 24)
#define QP_DOORBELL_UMEM QPC(1824, 32)

#define PATH(bit, width) QPC(192 + (bit), width)
#define PATH_PKEY_INDEX PATH(16, 16)
#define PATH_GRH PATH(40, 1)
#define PATH_SOURCE_BITS PATH(41, 7)
#define PATH_LID PATH(48, 16)
#define PATH_TIMEOUT PATH(64, 5)
#define PATH_GID_INDEX PATH(72, 8)
#define PATH_HOP_LIMIT PATH(88, 8)
#define PATH_CLASS PATH(100, 8)
#define PATH_FLOW_LABEL PATH(108, 20)
#define PATH_GID_PREFIX PATH(128, 64)
#define PATH_GID_INTERFACE PATH(192, 64)
#define PATH_SL PATH(292, 4)
#define PATH_PORT PATH(296, 8)

#define CQC(bit, width) 128 + (bit), width
#define CQ_ENTRY_SIZE CQC(8, 3)
#define CQ_COLLAPSED CQC(11, 1)
#define CQ_ZIPPED CQC(17, 1)
#define CQ_LOG_SIZE CQC(99, 5)
#define CQ_OFFSET 640, 64
#define CQ_UMEM 704, 32

/* These follow the first bit of the queue's description. */
#define RMP_WQ 640
#define XRQ_WQ 1152
#define WQ_PD 72, 24
#define WQ_DOORBELL_OFFSET 128, 64
#define WQ_LOG_SIZE 283, 5
#define WQ_DOORBELL_UMEM 320, 32

#define MKC(bit, width) 128 + (bit), width
#define KEY_FREE MKC(1, 1)
#define KEY_UMR MKC(16, 1)
#define KEY_ATOMIC MKC(17, 1)
#define KEY_REMOTE_WRITE MKC(18, 1)
#define KEY_REMOTE_READ MKC(19, 1)
#define KEY_LOCAL_WRITE MKC(20, 1)
#define KEY_VARIANT MKC(56, 8)
#define KEY_ALL_MEMORY MKC(96, 1)
#define KEY_PD MKC(104, 24)
#define KEY_START MKC(128, 64)
#define KEY_LENGTH MKC(192, 64)

enum { OWN_RQ, SHARED_RQ };
enum { SETS_READ = 1 << 1, SETS_ATOMIC = 1 << 2, SETS_WRITE = 1 << 3 };
#define SETS_RIGHTS (SETS_READ | SETS_ATOMIC | SETS_WRITE)

static uint64_t wide(struct vs_devx_message message, size_t first, unsigned width)
{
	uint64_t value = 0;

	if (!message.bytes || (first + width + 7) / 8 > message.size)
		return 0;
	for (size_t bit = first; bit < first + width; bit++)
		value = value << 1 | (message.bytes[bit / 8] >> (7 - bit % 8) & 1);
	return value;
}

static uint32_t field(struct vs_devx_message message, size_t first, unsigned width)
{
	return (uint32_t)wide(message, first, width);
}

unsigned vs_devx_opcode(struct vs_devx_message command)
{
	return field(command, OPCODE);
}

struct vs_devx_reply vs_devx_reply_of(struct vs_devx_message reply)
{
	return (struct vs_devx_reply){ field(reply, STATUS), field(reply, SYNDROME),
				       field(reply, NUMBER) };
}

struct vs_devx_qp vs_devx_qp_of(struct vs_devx_message command)
{
	static const enum ibv_qp_type types[] = { IBV_QPT_RC, IBV_QPT_UC, IBV_QPT_UD };
	uint32_t service = field(command, QP_SERVICE), rq_type = field(command, QP_RQ_TYPE);
	uint32_t receives = rq_type == OWN_RQ ? 1U << field(command, QP_LOG_RQ_SIZE) : 0;
	/* The send ring follows the receive ring, whose entries have at least 16 bytes. */
	uint64_t before = (uint64_t)receives << (4 + field(command, QP_LOG_RQ_STRIDE));

	return (struct vs_devx_qp){
		.type = service < VS_COUNT(types) ? types[service] : IBV_QPT_DRIVER,
		.pdn = field(command, QP_PD),
		.send_cqn = field(command, QP_SEND_CQN),
		.recv_cqn = field(command, QP_RECV_CQN),
		.srqn = field(command, QP_SRQN),
		.has_srq = rq_type == SHARED_RQ,
		.send_blocks = field(command, QP_NO_SQ) ? 0 : 1U << field(command, QP_LOG_SQ_SIZE),
		.receives = receives,
		.send_ring = { field(command, WQ_UMEM), wide(command, WQ_OFFSET) + before },
		.doorbells = { field(command, QP_DOORBELL_UMEM),
			       wide(command, QP_DOORBELL_OFFSET) },
	};
}

struct vs_devx_cq vs_devx_cq_of(struct vs_devx_message command)
{
	return (struct vs_devx_cq){ .entries = 1U << field(command, CQ_LOG_SIZE),
				    .entry_size = field(command, CQ_ENTRY_SIZE) ? 128 : 64,
				    .is_zipped = field(command, CQ_ZIPPED),
				    .is_collapsed = field(command, CQ_COLLAPSED),
				    .ring = { field(command, CQ_UMEM), wide(command, CQ_OFFSET) } };
}

struct vs_devx_srq vs_devx_srq_of(struct vs_devx_message command)
{
	size_t wq = vs_devx_opcode(command) == VS_CREATE_XRQ ? XRQ_WQ : RMP_WQ;

	return (struct vs_devx_srq){ .pdn = field(command, wq + WQ_PD),
				     .entries = 1U << field(command, wq + WQ_LOG_SIZE),
				     .doorbell = { field(command, wq + WQ_DOORBELL_UMEM),
						   wide(command, wq + WQ_DOORBELL_OFFSET) } };
}

struct vs_devx_key vs_devx_key_of(struct vs_devx_message command, struct vs_devx_message reply)
{
	bool is_open = field(command, KEY_FREE) || field(command, KEY_UMR) ||
		       field(command, KEY_ALL_MEMORY);

	return (struct vs_devx_key){
		.pdn = field(command, KEY_PD),
		.key = field(reply, NUMBER) << 8 | field(command, KEY_VARIANT),
		.access = field(command, KEY_LOCAL_WRITE) * IBV_ACCESS_LOCAL_WRITE |
			  field(command, KEY_REMOTE_WRITE) * IBV_ACCESS_REMOTE_WRITE |
			  field(command, KEY_REMOTE_READ) * IBV_ACCESS_REMOTE_READ |
			  field(command, KEY_ATOMIC) * IBV_ACCESS_REMOTE_ATOMIC,
		.start = wide(command, KEY_START),
		.length = is_open ? 0 : wide(command, KEY_LENGTH),
	};
}

static unsigned with_right(unsigned rights, unsigned right, bool is_set, bool is_given)
{
	return !is_set ? rights : is_given ? rights | right : rights & ~right;
}

static int take_rights(struct vs_devx_message command, uint32_t set, unsigned rights,
		       struct ibv_qp_attr *attr)
{
	rights = with_right(rights, IBV_ACCESS_REMOTE_READ, set & SETS_READ,
			    field(command, QP_REMOTE_READ));
	rights = with_right(rights, IBV_ACCESS_REMOTE_WRITE, set & SETS_WRITE,
			    field(command, QP_REMOTE_WRITE));
	attr->qp_access_flags = with_right(rights, IBV_ACCESS_REMOTE_ATOMIC, set & SETS_ATOMIC,
					   field(command, QP_REMOTE_ATOMIC));
	return set & SETS_RIGHTS ? IBV_QP_ACCESS_FLAGS : 0;
}

static int take_port(struct vs_devx_message command, enum ibv_qp_type type,
		     struct ibv_qp_attr *attr)
{
	attr->port_num = (uint8_t)field(command, PATH_PORT);
	attr->pkey_index = (uint16_t)field(command, PATH_PKEY_INDEX);
	attr->qkey = field(command, QP_QKEY);
	return IBV_QP_PORT | IBV_QP_PKEY_INDEX | (type == IBV_QPT_UD ? IBV_QP_QKEY : 0);
}

static struct ibv_ah_attr address_of(struct vs_devx_message command)
{
	struct ibv_ah_attr address = {
		.grh = { .dgid.global = { htobe64(wide(command, PATH_GID_PREFIX)),
					  htobe64(wide(command, PATH_GID_INTERFACE)) },
			 .flow_label = field(command, PATH_FLOW_LABEL),
			 .sgid_index = (uint8_t)field(command, PATH_GID_INDEX),
			 .hop_limit = (uint8_t)field(command, PATH_HOP_LIMIT),
			 .traffic_class = (uint8_t)field(command, PATH_CLASS) },
		.dlid = (uint16_t)field(command, PATH_LID),
		.sl = (uint8_t)field(command, PATH_SL),
		.src_path_bits = (uint8_t)field(command, PATH_SOURCE_BITS),
		.port_num = (uint8_t)field(command, PATH_PORT),
	};

	/* RoCE always goes by the GID, and does not say so. */
	address.is_global =
		field(command, PATH_GRH) || (!address.dlid && address.grh.dgid.global.interface_id);
	return address;
}

static int take_peer(struct vs_devx_message command, enum ibv_qp_type type,
		     struct ibv_qp_attr *attr)
{
	int mask = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN;

	attr->ah_attr = address_of(command);
	attr->path_mtu = field(command, QP_MTU);
	attr->dest_qp_num = field(command, QP_REMOTE_QPN);
	attr->rq_psn = field(command, QP_NEXT_RECEIVE_PSN);
	attr->max_dest_rd_atomic = (uint8_t)(1U << field(command, QP_LOG_READS_SERVED));
	attr->min_rnr_timer = (uint8_t)field(command, QP_MIN_RNR_NAK);
	if (type == IBV_QPT_RC)
		return mask | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
	return type == IBV_QPT_UC ? mask : 0;
}

static int take_timers(struct vs_devx_message command, enum ibv_qp_type type,
		       struct ibv_qp_attr *attr)
{
	attr->sq_psn = field(command, QP_NEXT_SEND_PSN);
	attr->max_rd_atomic = (uint8_t)(1U << field(command, QP_LOG_READS_ISSUED));
	attr->timeout = (uint8_t)field(command, PATH_TIMEOUT);
	attr->retry_cnt = (uint8_t)field(command, QP_RETRY_COUNT);
	attr->rnr_retry = (uint8_t)field(command, QP_RNR_RETRY);
	if (type == IBV_QPT_UC || type == IBV_QPT_UD)
		return IBV_QP_SQ_PSN;
	return IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
	       IBV_QP_RNR_RETRY;
}

int vs_devx_transition(struct vs_devx_message command, enum ibv_qp_type type, unsigned rights,
		       struct ibv_qp_attr *attr)
{
	static const struct {
		enum vs_devx_opcode opcode;
		enum ibv_qp_state state;
		int (*take)(struct vs_devx_message command, enum ibv_qp_type type,
			    struct ibv_qp_attr *attr);
	} transitions[] = {
		{ VS_RST2INIT_QP, IBV_QPS_INIT, take_port },
		{ VS_INIT2INIT_QP, IBV_QPS_INIT, NULL },
		{ VS_INIT2RTR_QP, IBV_QPS_RTR, take_peer },
		{ VS_RTR2RTS_QP, IBV_QPS_RTS, take_timers },
		{ VS_RTS2RTS_QP, IBV_QPS_RTS, NULL },
		{ VS_SQERR2RTS_QP, IBV_QPS_RTS, NULL },
		{ VS_SQD2RTS_QP, IBV_QPS_RTS, NULL },
		{ VS_2ERR_QP, IBV_QPS_ERR, NULL },
		{ VS_2RST_QP, IBV_QPS_RESET, NULL },
	};
	unsigned opcode = vs_devx_opcode(command);
	uint32_t set = opcode == VS_RST2INIT_QP ? SETS_RIGHTS : field(command, OPTIONAL_MASK);
	int mask = IBV_QP_STATE;

	for (size_t i = 0; i < VS_COUNT(transitions); i++) {
		if (transitions[i].opcode != opcode)
			continue;
		*attr = (struct ibv_qp_attr){ .qp_state = transitions[i].state };
		if (type == IBV_QPT_RC || type == IBV_QPT_UC)
			mask |= take_rights(command, set, rights, attr);
		return mask | (transitions[i].take ? transitions[i].take(command, type, attr) : 0);
	}
	return 0;
}

void vs_devx_write_query(uint8_t command[VS_QUERY_QP_BYTES], uint32_t qpn)
{
	const uint32_t words[] = { htobe32(VS_QUERY_QP << 16), 0, htobe32(qpn), 0 };

	memcpy(command, words, VS_QUERY_QP_BYTES);
}

void vs_devx_read_query(struct vs_devx_message reply, struct ibv_qp_attr *attr)
{
	static const enum ibv_qp_state states[] = { IBV_QPS_RESET, IBV_QPS_INIT, IBV_QPS_RTR,
						    IBV_QPS_RTS,   IBV_QPS_SQE,	 IBV_QPS_SQD,
						    IBV_QPS_ERR,   IBV_QPS_SQD };
	uint32_t state = field(reply, QP_STATE);

	attr->qp_state = state < VS_COUNT(states) ? states[state] : IBV_QPS_UNKNOWN;
	attr->sq_psn = field(reply, QP_NEXT_SEND_PSN);
	attr->rq_psn = field(reply, QP_NEXT_RECEIVE_PSN);
}
