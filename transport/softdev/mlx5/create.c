/* The commands that make an object. Its rings lie in memory that the program has registered. */
#include "transport/softdev/mlx5/commands.h"

#include <stdlib.h>

#define CQC(at, width) VS_FIELD(0x80 + (at), width)
#define MKC(at, width) VS_FIELD(0x80 + (at), width)
#define RMP_WQ(at, width) VS_FIELD(0x280 + (at), width)

enum {
	CQ_ENTRY_SIZE = CQC(0x8, 3),
	CQ_COLLAPSED = CQC(0xb, 1),
	CQ_IGNORES_OVERRUN = CQC(0xe, 1),
	CQ_COMPRESSED = CQC(0x11, 1),
	CQ_LOG_SIZE = CQC(0x63, 5),
	CQ_UAR = CQC(0x68, 24),

	RMP_TYPE = RMP_WQ(0, 4),
	RMP_PD = RMP_WQ(0x48, 24),
	RMP_LOG_STRIDE = RMP_WQ(0x10c, 4),
	RMP_LOG_SIZE = RMP_WQ(0x11b, 5),

	QP_UAR = VS_QPC(0x68, 24),
	QP_SCATTER_SENDS = VS_QPC(0x630, 8),
	QP_SCATTER_RECEIVES = VS_QPC(0x638, 8),

	KEY_FREE = MKC(0x1, 1),
	KEY_MODE_HIGH = MKC(0x3, 3),
	KEY_ATOMIC = MKC(0x11, 1),
	KEY_REMOTE_WRITE = MKC(0x12, 1),
	KEY_REMOTE_READ = MKC(0x13, 1),
	KEY_LOCAL_WRITE = MKC(0x14, 1),
	KEY_MODE_LOW = MKC(0x16, 2),
	KEY_TAG = MKC(0x38, 8),
	KEY_PD = MKC(0x68, 24),
	KEY_START = MKC(0x80, 64),
	KEY_LENGTH = MKC(0xc0, 64),
	KEY_LOG_PIECE = MKC(0x1db, 5),
	KEY_PIECES = VS_FIELD(0x300, 32),
	/* Within each piece, which follow the command. */
	PIECE_KEY = VS_FIELD(0x20, 32),
	PIECE_ADDRESS = VS_FIELD(0x40, 64),
};

enum { RMP_LIST, RMP_CYCLIC };
#define KEY_OF_EQUAL_PIECES 3 /* KSM */
#define DOORBELL_BYTES 8

/* The fields that say where an object's rings and its doorbell record are. */
static const struct where {
	unsigned ring_umem, ring_offset, doorbell_umem, doorbell_offset;
} of_cq = { VS_FIELD(0x2c0, 32), VS_FIELD(0x280, 64), CQC(0x20, 32), CQC(0x1c0, 64) },
  of_rmp = { RMP_WQ(0x160, 32), RMP_WQ(0x180, 64), RMP_WQ(0x140, 32), RMP_WQ(0x80, 64) },
  of_qp = { VS_FIELD(0x840, 32), VS_FIELD(0x800, 64), VS_QPC(0x720, 32), VS_QPC(0x500, 64) };

static struct vs_direct *find(const struct vs_command *command, enum vs_kind kind, unsigned field)
{
	return vs_find(command->context, kind, (uint32_t)vs_get(command->in, field));
}

static void *find_object(const struct vs_command *command, enum vs_kind kind, unsigned field)
{
	const struct vs_direct *direct = find(command, kind, field);

	return direct ? direct->object : NULL;
}

/* NULL unless the range lies within the memory, and is aligned. */
static char *place_in(struct vs_direct *memory, uint64_t offset, size_t size, size_t alignment)
{
	const struct vs_umem *umem = VS_CONTAINER(memory, struct vs_umem, direct);

	if (offset > umem->size || size > umem->size - offset ||
	    (uintptr_t)(umem->start + offset) % alignment)
		return NULL;
	return umem->start + offset;
}

/* Sets the ring's start and doorbell. `size` may take in a second ring after it. */
static int locate(const struct vs_command *command, const struct where *where, size_t size,
		  struct vs_direct *direct, struct vs_ring *ring)
{
	direct->uses[0] = find(command, VS_UMEM, where->ring_umem);
	direct->uses[1] = find(command, VS_UMEM, where->doorbell_umem);
	if (!direct->uses[0] || !direct->uses[1])
		return ENOENT;
	ring->start = place_in(direct->uses[0], vs_get(command->in, where->ring_offset), size,
			       VS_SEGMENT);
	ring->doorbell =
		(uint32_t *)place_in(direct->uses[1], vs_get(command->in, where->doorbell_offset),
				     DOORBELL_BYTES, sizeof(uint32_t));
	return ring->start && ring->doorbell ? 0 : EINVAL;
}

/* The adapter takes the lock itself to make an object. This takes it back, and keeps errno. */
static void lock_again(const struct vs_command *command)
{
	int error = errno;

	vs_adapter.enter(command->context);
	errno = error;
}

static int create_cq(const struct vs_command *command, struct vs_direct *record)
{
	struct vs_direct_cq *direct = VS_RECORD(cq, record);
	struct vs_ring *ring = &direct->ring;
	struct ibv_cq_init_attr_ex attr = { 0 };
	const uint8_t *in = command->in;
	struct ibv_cq_ex *made;
	struct vs_cq *cq;
	int error;

	if (vs_get(in, CQ_COLLAPSED) || vs_get(in, CQ_COMPRESSED) || vs_get(in, CQ_ENTRY_SIZE) > 1)
		return EOPNOTSUPP;
	ring->count = 1U << vs_get(in, CQ_LOG_SIZE);
	ring->stride = (uint32_t)sizeof(struct mlx5_cqe64) << vs_get(in, CQ_ENTRY_SIZE);
	record->uses[2] = find(command, VS_UAR, CQ_UAR);
	error = record->uses[2] ? locate(command, &of_cq, vs_ring_bytes(ring), record, ring)
				: ENOENT;
	if (error)
		return error;
	direct->uar = record->uses[2]->memory;
	attr.cqe = MAX(ring->count - 1, 1);
	vs_adapter.leave_with(0);
	made = vs_adapter.create_cq_ex(command->context, &attr);
	lock_again(command);
	if (!made)
		return errno;
	cq = vs_cq_of(ibv_cq_ex_to_cq(made));
	cq->direct = record;
	cq->exposed = true;
	cq->ignores_overrun = vs_get(in, CQ_IGNORES_OVERRUN);
	record->object = &cq->cq;
	vs_watch(record);
	return 0;
}

static int create_rmp(const struct vs_command *command, struct vs_direct *record)
{
	struct vs_receive_ring *receives = &VS_RECORD(srq, record)->receives;
	struct ibv_pd *pd = find_object(command, VS_PD, RMP_PD);
	struct vs_ring *ring = &receives->ring;
	struct ibv_srq_init_attr init = { 0 };
	const uint8_t *in = command->in;
	int error;

	if (vs_get(in, RMP_TYPE) > RMP_CYCLIC)
		return EOPNOTSUPP;
	receives->is_list = vs_get(in, RMP_TYPE) == RMP_LIST;
	ring->count = 1U << vs_get(in, RMP_LOG_SIZE);
	ring->stride = 1U << vs_get(in, RMP_LOG_STRIDE);
	if (ring->stride < 2 * VS_SEGMENT)
		return EINVAL;
	error = pd ? locate(command, &of_rmp, vs_ring_bytes(ring), record, ring) : ENOENT;
	if (error)
		return error;
	init.attr.max_wr = ring->count;
	init.attr.max_sge = ring->stride / VS_SEGMENT - 1;
	vs_adapter.leave_with(0);
	record->object = vs_adapter.create_srq(pd, &init);
	lock_again(command);
	if (!record->object)
		return errno;
	vs_srq_of(record->object)->rq.direct = record;
	return 0;
}

/* The receive ring comes first. */
static int locate_qp(const struct vs_command *command, struct vs_direct_qp *direct)
{
	struct vs_ring *sends = &direct->sends, *receives = &direct->receives.ring;
	const uint8_t *in = command->in;
	size_t sends_at;
	int error;

	if (vs_get(in, VS_QPC_RQ_TYPE) == VS_OWN_RQ) {
		receives->count = 1U << vs_get(in, VS_QPC_LOG_RQ_SIZE);
		receives->stride = VS_SEGMENT << vs_get(in, VS_QPC_LOG_RQ_STRIDE);
	}
	sends->count = vs_get(in, VS_QPC_NO_SQ) ? 0 : 1U << vs_get(in, VS_QPC_LOG_SQ_SIZE);
	sends->stride = MLX5_SEND_WQE_BB;
	sends_at = roundup(vs_ring_bytes(receives), MLX5_SEND_WQE_BB);
	error = locate(command, &of_qp, sends_at + vs_ring_bytes(sends), &direct->direct, receives);
	if (error)
		return error;
	sends->start = receives->start + sends_at;
	sends->doorbell = receives->doorbell + MLX5_SND_DBR;
	return 0;
}

/* Either direction's code ends in 1 for 32 bytes, and in 2 for 64. */
static uint8_t scatter_bytes(uint64_t code)
{
	return (uint8_t)(MIN(code & 0xf, 2) * 32);
}

static int create_qp(const struct vs_command *command, struct vs_direct *record)
{
	const uint8_t *in = command->in;
	struct vs_direct_qp *direct = VS_RECORD(qp, record);
	uint64_t service = vs_get(in, VS_QPC_SERVICE), rq_type = vs_get(in, VS_QPC_RQ_TYPE);
	struct ibv_qp_init_attr_ex attr = {
		.send_cq = find_object(command, VS_CQ, VS_QPC_SEND_CQ),
		.recv_cq = find_object(command, VS_CQ, VS_QPC_RECEIVE_CQ),
		.srq = rq_type == VS_SHARED_RQ ? find_object(command, VS_SRQ, VS_QPC_SRQ) : NULL,
		.qp_type = (enum ibv_qp_type)(IBV_QPT_RC + service),
		.comp_mask = IBV_QP_INIT_ATTR_PD,
		.pd = find_object(command, VS_PD, VS_QPC_PD),
	};
	struct ibv_qp *made;
	int error;

	if (attr.qp_type > IBV_QPT_UD || (rq_type > VS_SHARED_RQ && rq_type != VS_NO_RQ))
		return EOPNOTSUPP;
	if (rq_type == VS_NO_RQ && !attr.recv_cq)
		attr.recv_cq = attr.send_cq;
	if (!attr.pd || !attr.send_cq || !attr.recv_cq || (rq_type == VS_SHARED_RQ && !attr.srq) ||
	    !find(command, VS_UAR, QP_UAR))
		return ENOENT;
	error = locate_qp(command, direct);
	if (error)
		return error;
	attr.cap = (struct ibv_qp_cap){ .max_send_wr = direct->sends.count,
					.max_recv_wr = direct->receives.ring.count,
					.max_recv_sge = direct->receives.ring.stride / VS_SEGMENT };
	vs_adapter.leave_with(0);
	made = vs_adapter.create_qp_ex(command->context, &attr);
	lock_again(command);
	if (!made)
		return errno;
	direct->user_index = (uint32_t)vs_get(in, VS_QPC_USER_INDEX);
	direct->scatter_sends = scatter_bytes(vs_get(in, QP_SCATTER_SENDS));
	direct->scatter_receives = scatter_bytes(vs_get(in, QP_SCATTER_RECEIVES));
	vs_qp_of(made)->direct = vs_qp_of(made)->own_rq.direct = record;
	record->object = made;
	record->number = made->qp_num;
	vs_watch(record);
	return 0;
}

static int create_key(const struct vs_command *command, struct vs_direct *record)
{
	const uint8_t *in = command->in, *pieces = in + VS_LONG_COMMAND;
	uint32_t count = (uint32_t)vs_get(in, KEY_PIECES);
	struct vs_indirect *key;

	if (vs_get(in, KEY_MODE_LOW) != KEY_OF_EQUAL_PIECES || vs_get(in, KEY_MODE_HIGH) ||
	    vs_get(in, KEY_FREE) || !count)
		return EOPNOTSUPP;
	if (count > (command->in_size - VS_LONG_COMMAND) / VS_SEGMENT)
		return EMSGSIZE;
	record->memory = key = malloc(sizeof(*key) + count * sizeof(*key->keys));
	if (!key)
		return ENOMEM;
	*key = (struct vs_indirect){
		.pd = find_object(command, VS_PD, KEY_PD),
		.iova = vs_get(in, KEY_START),
		.length = vs_get(in, KEY_LENGTH),
		.access = (vs_get(in, KEY_ATOMIC) ? IBV_ACCESS_REMOTE_ATOMIC : 0) |
			  (vs_get(in, KEY_REMOTE_WRITE) ? IBV_ACCESS_REMOTE_WRITE : 0) |
			  (vs_get(in, KEY_REMOTE_READ) ? IBV_ACCESS_REMOTE_READ : 0) |
			  (vs_get(in, KEY_LOCAL_WRITE) ? IBV_ACCESS_LOCAL_WRITE : 0),
		.tag = (uint8_t)vs_get(in, KEY_TAG),
		.address = vs_get(pieces, PIECE_ADDRESS),
		.piece = 1ULL << vs_get(in, KEY_LOG_PIECE),
		.count = count,
	};
	for (uint32_t i = 0; i < count; i++, pieces += VS_SEGMENT) {
		if (vs_get(pieces, PIECE_ADDRESS) != key->address + i * key->piece)
			return EOPNOTSUPP;
		key->keys[i] = (uint32_t)vs_get(pieces, PIECE_KEY);
	}
	return key->pd ? vs_adapter.add_indirect_key(key, &record->number) : ENOENT;
}

/* Each function is called with the lock, and fills a cleared record. */
static const struct maker {
	unsigned opcode;
	enum vs_kind kind;
	size_t size;
	int (*create)(const struct vs_command *command, struct vs_direct *record);
} makers[] = {
	{ VS_CREATE_CQ, VS_CQ, sizeof(struct vs_direct_cq), create_cq },
	{ VS_CREATE_RMP, VS_SRQ, sizeof(struct vs_direct_srq), create_rmp },
	{ VS_CREATE_QP, VS_QP, sizeof(struct vs_direct_qp), create_qp },
	{ VS_CREATE_MKEY, VS_KEY, sizeof(struct vs_direct), create_key },
};

int vs_create_object(const struct vs_command *command, struct vs_direct **made)
{
	const struct maker *maker = makers;
	struct vs_direct *record;
	int error;

	while (maker->opcode != vs_get(command->in, VS_OPCODE))
		if (++maker == makers + VS_COUNT(makers))
			return EOPNOTSUPP;
	error = command->in_size < VS_LONG_COMMAND ? EMSGSIZE : vs_enter_mlx5(command->context);
	if (error)
		return error;
	*made = record = calloc(1, maker->size);
	if (!record)
		return vs_adapter.leave_with(ENOMEM);
	error = maker->create(command, record);
	if (error) {
		free(record->memory);
		free(record);
		return vs_adapter.leave_with(error);
	}
	record->by_command = true;
	vs_enlist(record, maker->kind, command->context);
	/* A key's index lacks its tag. */
	vs_put(command->out, VS_OBJECT_NUMBER, record->number >> (maker->kind == VS_KEY ? 8 : 0));
	return vs_adapter.leave_with(0);
}
