/* Objects that commands make. `sender` is such a QP, and its peer is b. */
#include "tests/softdev/mlx5/rings.h"

#include <sys/mman.h>

#define QPC 0xc0
#define PATH (QPC + 0xc0)
#define WRITE MLX5_OPCODE_RDMA_WRITE

enum { SEND_RING = 0, CQ_RING = 4096, QP_RECORD = 8192, CQ_RECORD = 8256, MEMORY = 12288 };
enum { LOG_BLOCKS = 4, LOG_ENTRIES = 4, COMMAND_BYTES = 272 };
enum { CREATE_MKEY = 0x200, CREATE_CQ = 0x400, CREATE_QP = 0x500, CREATE_DCT = 0x710 };
enum { TO_INIT = 0x502, TO_RTR, TO_RTS, TO_ERR = 0x507, QUERY_QP = 0x50b };
enum { COMPLETION = 0, QP_FATAL = 5, LAST_WQE = 0x13 };

static __be32 in[COMMAND_BYTES / 4 + 8], out[COMMAND_BYTES / 4];
static char *memory;
static struct mlx5dv_devx_umem *umem;
static struct mlx5dv_devx_uar *uar;
static struct mlx5dv_devx_obj *cq, *qp;
static struct mlx5dv_srq srq = { .comp_mask = MLX5DV_SRQ_MASK_SRQN };
static struct mlx5dv_pd domain;

/* No field here crosses a word. */
static void set(unsigned at, unsigned width, uint32_t value)
{
	in[at / 32] |= htobe32(value << (32 - at % 32 - width));
}

static void set_wide(unsigned at, uint64_t value)
{
	set(at, 32, (uint32_t)(value >> 32));
	set(at + 32, 32, (uint32_t)value);
}

static uint32_t get(unsigned at, unsigned width)
{
	return be32toh(out[at / 32]) << at % 32 >> (32 - width);
}

static void begin(unsigned opcode)
{
	memset(in, 0, sizeof(in));
	set(0, 16, opcode);
	if (opcode > CREATE_QP)
		set(0x48, 24, sender.qpn);
}

static struct mlx5dv_devx_obj *create(void)
{
	return mlx5dv_devx_obj_create(context, in, sizeof(in), out, sizeof(out));
}

static int modify(void)
{
	return mlx5dv_devx_obj_modify(qp, in, sizeof(in), out, sizeof(out));
}

static void make_cq(void)
{
	use_srq(&a);
	make_ends();
	memory = mmap(NULL, MEMORY, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	umem = NEED(mlx5dv_devx_umem_reg(context, memory, MEMORY, IBV_ACCESS_LOCAL_WRITE));
	uar = NEED(mlx5dv_devx_alloc_uar(context, MLX5DV_UAR_ALLOC_TYPE_NC));
	MUST(mlx5dv_init_obj(
		&(struct mlx5dv_obj){ .pd = { pd, &domain }, .srq = { a.shape.srq, &srq } },
		MLX5DV_OBJ_PD | MLX5DV_OBJ_SRQ));
	memset(memory + CQ_RING, 0xff, QP_RECORD - CQ_RING);
	begin(CREATE_CQ);
	set(0xa0, 32, umem->umem_id);
	set(0xe3, 5, LOG_ENTRIES);
	set(0xe8, 24, uar->page_id);
	set_wide(0x240, CQ_RECORD);
	set_wide(0x280, CQ_RING);
	set(0x2c0, 32, umem->umem_id);
	cq = NEED(create());
	sender.done.cq = (struct mlx5dv_cq){ .buf = memory + CQ_RING,
					     .dbrec = (__be32 *)(memory + CQ_RECORD),
					     .cqe_cnt = 1 << LOG_ENTRIES,
					     .cqe_size = sizeof(struct mlx5_cqe64),
					     .cqn = get(0x48, 24) };
}

static void begin_qp(void)
{
	begin(CREATE_QP);
	set(QPC + 0x28, 24, domain.pdn);
	set(QPC + 0x51, 4, LOG_BLOCKS);
	set(QPC + 0x68, 24, uar->page_id);
	set(QPC + 0x3e8, 24, sender.done.cq.cqn);
	set(QPC + 0x4e8, 24, sender.done.cq.cqn);
	set_wide(QPC + 0x500, QP_RECORD);
	set(QPC + 0x565, 3, 1);
	set(QPC + 0x568, 24, srq.srqn);
	set(QPC + 0x720, 32, umem->umem_id);
	set(0x840, 32, umem->umem_id);
}

static void make_qp(void)
{
	make_cq();
	begin_qp();
	qp = NEED(create());
	b.link.dest_qp_num = sender.qpn = get(0x48, 24);
	sender.qp = (struct mlx5dv_qp){ .dbrec = (__be32 *)(memory + QP_RECORD),
					.sq = { memory + SEND_RING, 1 << LOG_BLOCKS } };
	link_ends();
}

static void connect_qp(uint32_t peer)
{
	begin(TO_INIT);
	set(PATH + 0x128, 8, PORT);
	MUST(modify());
	begin(TO_RTR);
	set(QPC + 0x40, 3, b.link.path_mtu);
	set(QPC + 0xa8, 24, peer);
	set(PATH + 0x30, 16, port.lid);
	set(PATH + 0x128, 8, PORT);
	MUST(modify());
	begin(TO_RTS);
	set(PATH + 0x40, 5, 8);
	set(QPC + 0x38d, 3, 2);
	set(QPC + 0x3c8, 24, b.link.rq_psn);
	MUST(modify());
}

static void note_context(void)
{
	begin(QUERY_QP);
	MUST(mlx5dv_devx_obj_query(qp, in, sizeof(in), out, sizeof(out)));
	note("state %u with %u of %u done", get(QPC, 4), get(QPC + 0x5a0, 16),
	     get(QPC + 0x5b0, 16));
}

PROBE(context_shows_state_and_counters,
      "state 0 with 0 of 1 done, done 0, data intact, state 3 with 1 of 1 done, psn +4, peer b")
{
	make_qp();
	transfer(WRITE, 4096, b.mr->rkey);
	note_context();
	connect_qp(b.qp->qp_num);
	note_cqe(&sender.done);
	note_bytes(b.buffer, a.buffer, 4096);
	note_context();
	note("psn +%u, peer %s", get(QPC + 0x3c8, 24) - b.link.rq_psn,
	     get(QPC + 0xa8, 24) == b.qp->qp_num ? "b" : "wrong");
}

/* The cookie is the event's number. */
static struct mlx5dv_devx_event_channel *subscribe(struct mlx5dv_devx_obj *object, uint16_t event)
{
	struct mlx5dv_devx_event_channel *channel =
		NEED(mlx5dv_devx_create_event_channel(context, 0));

	MUST(mlx5dv_devx_subscribe_devx_event(channel, object, sizeof(event), &event, event));
	return channel;
}

static void note_event(struct mlx5dv_devx_event_channel *channel, uint32_t number)
{
	struct {
		uint64_t cookie;
		__be32 words[16];
	} event;

	if (is_readable(channel->fd, patience_ms()) &&
	    mlx5dv_devx_get_event(channel, (void *)&event, sizeof(event)) == sizeof(event) &&
	    be32toh(event.words[0]) >> 16 == event.cookie && be32toh(event.words[14]) == number)
		note("event %#lx", event.cookie);
}

/* The outcome would list an event of the verbs. */
PROBE(failure_is_told_on_a_channel_alone,
      "error 0x15/0x81 at 0, error 0x5/0xf9 at 1, state 6 with 2 of 2 done, event 0x13, event 0")
{
	struct mlx5dv_devx_event_channel *of_qp, *of_cq;

	make_qp();
	of_qp = subscribe(qp, LAST_WQE);
	of_cq = subscribe(cq, COMPLETION);
	*(volatile __be64 *)((char *)uar->base_addr + MLX5_CQ_DOORBELL) =
		htobe64(sender.done.cq.cqn);
	connect_qp(b.qp->qp_num + 100);
	transfer(WRITE, SHORT, b.mr->rkey);
	transfer(WRITE, SHORT, b.mr->rkey);
	note_cqe(&sender.done);
	note_cqe(&sender.done);
	note_context();
	note_event(of_qp, sender.qpn);
	note_event(of_cq, sender.done.cq.cqn);
}

PROBE(overrun_is_fatal_to_the_qp, "event 0x5")
{
	struct mlx5dv_devx_event_channel *channel;

	make_qp();
	channel = subscribe(qp, QP_FATAL);
	connect_qp(b.qp->qp_num);
	for (; sender.done.taken < 1 << LOG_ENTRIES; sender.done.taken++) {
		transfer(WRITE, SHORT, b.mr->rkey);
		peek_cqe(&sender.done);
	}
	transfer(WRITE, SHORT, b.mr->rkey);
	note_event(channel, sender.qpn);
}

static void note_refusal(const char *what, bool refused)
{
	note("%s %s %#x", what, refused ? strerrorname_np(errno) : "ok", get(0, 8));
}

PROBE(bad_commands_are_refused,
      "DCT EOPNOTSUPP 0x2, DCI EOPNOTSUPP 0x2, short EINVAL 0x50, no PD EINVAL 0x5, "
      "ring outside EINVAL 0x3, early EINVAL 0x10, no port EINVAL 0x3, other QP EINVAL 0x5")
{
	make_qp();
	begin(CREATE_DCT);
	note_refusal("DCT", !create());
	begin_qp();
	set(QPC + 0x8, 8, 5);
	note_refusal("DCI", !create());
	note_refusal("short", !mlx5dv_devx_obj_create(context, in, 64, out, sizeof(out)));
	begin_qp();
	set(QPC + 0x28, 24, 0x8000);
	note_refusal("no PD", !create());
	begin_qp();
	set_wide(0x800, MEMORY - MLX5_SEND_WQE_BB);
	note_refusal("ring outside", !create());
	begin(TO_RTS);
	note_refusal("early", modify());
	begin(TO_INIT);
	note_refusal("no port", modify());
	sender.qpn++;
	begin(TO_ERR);
	note_refusal("other QP", modify());
}

PROBE(objects_go_in_order, "memory EBUSY, CQ EBUSY, QP ok, CQ ok, memory ok")
{
	make_qp();
	note_result("memory", mlx5dv_devx_umem_dereg(umem));
	note_result("CQ", mlx5dv_devx_obj_destroy(cq));
	note_result("QP", mlx5dv_devx_obj_destroy(qp));
	note_result("CQ", mlx5dv_devx_obj_destroy(cq));
	note_result("memory", mlx5dv_devx_umem_dereg(umem));
}

/* The record then reads as 0, which asks for a whole lap of the counter in empty requests. */
PROBE(unmapped_rings_crash_nothing, "done 0, event 0x13, close ok")
{
	struct mlx5dv_devx_event_channel *channel;

	make_qp();
	channel = subscribe(qp, LAST_WQE);
	connect_qp(b.qp->qp_num);
	transfer(WRITE, SHORT, b.mr->rkey);
	note_cqe(&sender.done);
	MUST(mprotect(memory, MEMORY, PROT_NONE));
	note_event(channel, sender.qpn);
	note_result("close", ibv_close_device(context));
	a = b = (struct end){ 0 };
	context = NULL;
}

static void write_through(uintptr_t address, uint32_t rkey, uint32_t length)
{
	begin_request(WRITE, 0);
	add_remote((void *)address, rkey);
	add_buffer(a.buffer, length, a.mr->lkey);
	ring_doorbell();
	note_cqe(&sender.done);
}

/* Its two pieces are b's region, seen from another address. */
PROBE(indirect_key, "done 0, data intact, error 0x13/0x88 at 1; b: QP_ACCESS_ERR, in ERR")
{
	enum { START = 0x50000, LOG_PIECE = 12, TAG = 0x2a, LENGTH = 6000 };
	struct mlx5dv_devx_obj *key;
	uint32_t rkey;

	make_qp();
	connect_qp(b.qp->qp_num);
	begin(CREATE_MKEY);
	set(0x92, 1, 1);
	set(0x96, 2, 3);
	set(0xb8, 8, TAG);
	set(0xe8, 24, domain.pdn);
	set_wide(0x100, START);
	set_wide(0x140, 2 << LOG_PIECE);
	set(0x25b, 5, LOG_PIECE);
	set(0x300, 32, 2);
	for (unsigned i = 0; i < 2; i++) {
		set(0x8a0 + i * 0x80, 32, b.mr->lkey);
		set_wide(0x8c0 + i * 0x80, (uintptr_t)b.buffer + (i << LOG_PIECE));
	}
	key = NEED(create());
	rkey = get(0x48, 24) << 8 | TAG;
	write_through(START + 100, rkey, LENGTH);
	note_bytes(b.buffer + 100, a.buffer, LENGTH);
	MUST(mlx5dv_devx_obj_destroy(key));
	write_through(START + 100, rkey, LENGTH);
}
