/* Objects of the verbs, used through their rings. */
#include "tests/softdev/mlx5/rings.h"

#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

#define WRITE MLX5_OPCODE_RDMA_WRITE

PROBE(verbs_on_direct_objects, "data intact; a: SEND; b: RECV 64")
{
	struct ibv_device **devices = NEED(ibv_get_device_list(NULL));
	struct mlx5dv_cq_init_attr wide = { .comp_mask = MLX5DV_CQ_INIT_ATTR_MASK_CQE_SIZE,
					    .cqe_size = 128 };

	context = NEED(mlx5dv_open_device(
		devices[0], &(struct mlx5dv_context_attr){ .flags = MLX5DV_CONTEXT_FLAGS_DEVX }));
	open_device();
	a.shape.send_cq = ibv_cq_ex_to_cq(
		NEED(mlx5dv_create_cq(context, &(struct ibv_cq_init_attr_ex){ .cqe = 4 }, &wide)));
	a.qp = NEED(mlx5dv_create_qp(context, &a.shape, NULL));
	b.qp = NEED(mlx5dv_create_qp(context, &b.shape, NULL));
	a.link.dest_qp_num = b.qp->qp_num;
	b.link.dest_qp_num = a.qp->qp_num;
	MUST(move_to(&a, IBV_QPS_INIT));
	MUST(move_to(&b, IBV_QPS_INIT));
	link_ends();
	MUST(post_receive(&b, SHORT));
	from_a(IBV_WR_SEND, SHORT);
	await(&b, 1);
	note_bytes(b.buffer, a.buffer, SHORT);
}

/* More than the ring holds, so the polls must give its entries back. */
PROBE(verbs_after_the_rings_were_shown, "a: RDMA_WRITE x20")
{
	open_device();
	a.shape.send_cq = NEED(ibv_create_cq(context, 3, NULL, NULL, 0));
	expose_a();
	a.unpolled = false;
	for (int i = 1; i <= 20; i++) {
		from_a(IBV_WR_RDMA_WRITE, SHORT);
		await(&a, i);
	}
}

/* Requests of one to five blocks meet the ring's end at every place, and the counter wraps. */
PROBE(inline_data_and_buffers_wrap, "0 wrong")
{
	enum { AT_ONCE = 6, ROOM = 512, REQUESTS = 24000 };
	int wrong = 0;

	expose_a();
	for (uint32_t first = 0; first < REQUESTS; first += AT_ONCE) {
		uint16_t counters[AT_ONCE];

		for (size_t i = 0; i < AT_ONCE; i++) {
			uint32_t size = (first + i) % 241;

			counters[i] = sender.posted;
			begin_request(WRITE, 0);
			add_remote(b.buffer + i * ROOM, b.mr->rkey);
			add_inline(a.buffer, size);
			add_buffer(a.buffer + size, SHORT, a.mr->lkey);
			ring_doorbell();
		}
		/* This serves the doorbell, which saves a wait in each round. */
		MUST(ibv_poll_cq(b.shape.recv_cq, 1, &b.last) |
		     ibv_poll_cq(b.shape.recv_cq, 1, &b.last) |
		     ibv_poll_cq(b.shape.recv_cq, 1, &b.last));
		for (size_t i = 0; i < AT_ONCE; i++) {
			wrong += be16toh(next_cqe(&sender.done)->wqe_counter) != counters[i];
			wrong += !!memcmp(b.buffer + i * ROOM, a.buffer, (first + i) % 241 + SHORT);
			memset(b.buffer + i * ROOM, 0, ROOM);
		}
	}
	note("%d wrong", wrong);
}

/* The adapter's queue holds DEPTH requests, and the ring more. */
PROBE(nop_completes_after_a_full_ring, "done 20, data intact")
{
	expose_a();
	for (size_t i = 0; i < 20; i++) {
		begin_request(WRITE, 0)->fm_ce_se = 0;
		add_remote(b.buffer + i * 9000, b.mr->rkey);
		add_buffer(a.buffer + i * 9000, 9000, a.mr->lkey);
		ring_doorbell();
	}
	begin_request(MLX5_OPCODE_NOP, 0);
	ring_doorbell();
	note_cqe(&sender.done);
	note_bytes(b.buffer, a.buffer, 180000);
}

PROBE(bad_rkey_then_flushes,
      "error 0x13/0x88 at 0, error 0x5/0xf9 at 1; a: in ERR; b: QP_ACCESS_ERR, in ERR")
{
	expose_a();
	transfer(WRITE, SHORT, b.mr->rkey + 1);
	note_cqe(&sender.done);
	transfer(WRITE, SHORT, b.mr->rkey);
	note_cqe(&sender.done);
}

PROBE(wrong_peer, "opcode 0x10, own number, error 0x15/0x81 at 0; a: in ERR")
{
	uint32_t word;

	make_ends();
	a.link.dest_qp_num += 100;
	a.link.timeout = 8;
	expose_a();
	transfer(MLX5_OPCODE_RDMA_READ, SHORT, b.mr->rkey);
	word = be32toh(peek_cqe(&sender.done)->sop_drop_qpn);
	note("opcode %#x, %s number", word >> 24,
	     (word & 0xffffff) == sender.qpn ? "own" : "other");
	note_cqe(&sender.done);
}

PROBE(no_receive, "error 0x16/0x87 at 0; a: in ERR")
{
	a.link.rnr_retry = 1;
	expose_a();
	begin_request(MLX5_OPCODE_SEND, 0);
	ring_doorbell();
	note_cqe(&sender.done);
}

PROBE(bad_lkey, "error 0x4/0 at 0; a: in ERR")
{
	expose_a();
	begin_request(MLX5_OPCODE_SEND, 0);
	add_buffer(a.buffer, SHORT, 0);
	ring_doorbell();
	note_cqe(&sender.done);
}

static void reconnect_a(void)
{
	MUST(move_to(&a, IBV_QPS_RESET));
	MUST(move_to(&a, IBV_QPS_INIT));
	raise_to_rts(&a);
	sender.posted = 0;
}

PROBE(malformed_requests, "error 0x2/0 at 0, error 0x2/0 at 0, error 0x2/0 at 0, error 0x2/0 at 0, "
			  "error 0x2/0 at 0, done 0")
{
	expose_a();
	for (int fault = 0; fault < 5; fault++) {
		/* An unknown opcode, and a write without an address. */
		struct mlx5_wqe_ctrl_seg *control = begin_request(fault == 0   ? MLX5_OPCODE_TSO
								  : fault == 1 ? WRITE
									       : MLX5_OPCODE_SEND,
								  0);

		if (fault == 2)
			control->qpn_ds ^= htobe32(1 << 8);
		if (fault == 3)
			control->opmod_idx_opcode ^= htobe32(1 << 8);
		if (fault == 4)
			add(&(__be32){ htobe32(MLX5_INLINE_SEG | 13) }, sizeof(__be32));
		ring_doorbell();
		note_cqe(&sender.done);
		reconnect_a();
	}
	transfer(WRITE, SHORT, b.mr->rkey);
	note_cqe(&sender.done);
}

static void masked(uint8_t opcode, const void *operands, size_t bytes, uint32_t size)
{
	begin_request(opcode, size == 4 ? 8 : 9);
	add_remote(b.buffer, b.mr->rkey);
	add(operands, bytes);
	add_buffer(a.buffer, size, a.mr->lkey);
	ring_doorbell();
	next_cqe(&sender.done);
}

/* The answer of four bytes is big-endian, and that of eight is not. */
PROBE(masked_atomics, "ffffffff to 11000000ff, 11000000ff to 11000000ff, 11000000ff to ab000000ff")
{
	__be32 sum[] = { htobe32(0x100), htobe32(0x80000000) };
	__be64 swap[] = { htobe64(0xabcd000000), htobe64(0x12000000ff), htobe64(0xff00000000),
			  UINT64_MAX };
	uint64_t *word;

	expose_a();
	word = (uint64_t *)b.buffer;
	*word = 0x11ffffffff;
	masked(MLX5_OPCODE_ATOMIC_MASKED_FA, sum, sizeof(sum), 4);
	note("%x to %lx", be32toh(*(__be32 *)a.buffer), *word);
	for (int i = 0; i < 2; i++, swap[3] = htobe64(0xff)) {
		masked(MLX5_OPCODE_ATOMIC_MASKED_CS, swap, sizeof(swap), 8);
		note("%lx to %lx", *(uint64_t *)a.buffer, *word);
	}
}

PROBE(shared_ring_follows_its_links, "done 0, done 5, done 2, data intact; a: SEND x3")
{
	static const uint16_t order[] = { 0, 5, 2, 7 };
	struct completions received = { 0 };
	struct mlx5dv_srq srq = { 0 };

	use_srq(&b);
	link_ends();
	b.unpolled = true;
	expose_cq(b.shape.recv_cq, &received);
	MUST(mlx5dv_init_obj(&(struct mlx5dv_obj){ .srq = { b.shape.srq, &srq } }, MLX5DV_OBJ_SRQ));
	for (size_t i = 0; i < 3; i++) {
		struct mlx5_wqe_srq_next_seg *link =
			(void *)((char *)srq.buf + (size_t)order[i] * srq.stride);

		link->next_wqe_index = htobe16(order[i + 1]);
		mlx5dv_set_data_seg((void *)(link + 1), 100, b.mr->lkey,
				    (uintptr_t)b.buffer + i * 100);
		__atomic_store_n(srq.dbrec, htobe32(i + 1), __ATOMIC_RELEASE);
		from_a(IBV_WR_SEND, 100);
		note_cqe(&received);
	}
	note_bytes(b.buffer + 200, a.buffer, 100);
}

PROBE(unconsumed_ring_overruns, "a: CQ_ERR, QP_FATAL, in ERR")
{
	open_device();
	a.shape.send_cq = NEED(ibv_create_cq(context, 3, NULL, NULL, 0));
	expose_a();
	for (uint32_t i = 0; i <= sender.done.cq.cqe_cnt; i++)
		transfer(WRITE, SHORT, b.mr->rkey);
}

static void arm(uint32_t events, uint32_t kind)
{
	uint32_t word = events << 28 | kind | sender.done.taken;

	sender.done.cq.dbrec[1] = htobe32(word);
	*(volatile __be64 *)((char *)sender.done.cq.cq_uar + MLX5_CQ_DOORBELL) =
		htobe64((uint64_t)word << 32 | sender.done.cq.cqn);
}

static void note_event(struct ibv_comp_channel *channel, const char *when, int wait_ms)
{
	struct ibv_cq *cq;
	void *unused;

	peek_cqe(&sender.done);
	if (is_readable(channel->fd, wait_ms) && !ibv_get_cq_event(channel, &cq, &unused))
		note("event %s", when);
}

PROBE(ring_is_armed_by_its_doorbell,
      "event once armed, event for an error; a: in ERR; b: QP_ACCESS_ERR, in ERR")
{
	struct ibv_comp_channel *channel;

	open_device();
	channel = NEED(ibv_create_comp_channel(context));
	a.shape.send_cq = NEED(ibv_create_cq(context, DEPTH, NULL, channel, 0));
	expose_a();
	transfer(WRITE, SHORT, b.mr->rkey);
	note_event(channel, "unarmed", 20);
	arm(0, MLX5_CQ_DB_REQ_NOT);
	note_event(channel, "once armed", patience_ms());
	note_event(channel, "twice", 20);
	arm(1, MLX5_CQ_DB_REQ_NOT_SOL);
	note_event(channel, "unsolicited", 20);
	transfer(WRITE, SHORT, 0);
	note_event(channel, "for an error", patience_ms());
}

PROBE(what_is_lacking_is_refused, "DCT EOPNOTSUPP, zipped CQ EOPNOTSUPP, CQE size EINVAL, "
				  "device memory EOPNOTSUPP, key EOPNOTSUPP")
{
	struct mlx5dv_qp_init_attr dct = { .comp_mask = MLX5DV_QP_INIT_ATTR_MASK_DC,
					   .dc_init_attr.dc_type = MLX5DV_DCTYPE_DCT };
	struct mlx5dv_cq_init_attr own = { .comp_mask = MLX5DV_CQ_INIT_ATTR_MASK_COMPRESSED_CQE };
	struct ibv_cq_init_attr_ex cq = { .cqe = DEPTH };

	use_srq(&a);
	a.shape.qp_type = IBV_QPT_DRIVER;
	note_object("DCT", mlx5dv_create_qp(context, &a.shape, &dct));
	note_object("zipped CQ", mlx5dv_create_cq(context, &cq, &own));
	own.comp_mask = MLX5DV_CQ_INIT_ATTR_MASK_CQE_SIZE;
	note_object("CQE size", mlx5dv_create_cq(context, &cq, &own));
	note_result("device memory", mlx5dv_init_obj(&(struct mlx5dv_obj){ 0 }, MLX5DV_OBJ_DM));
	note_object("key", mlx5dv_create_mkey(&(struct mlx5dv_mkey_init_attr){ .pd = pd }));
}

static int line;

static uint32_t exchange(uint32_t word)
{
	MUST(write(line, &word, sizeof(word)) != sizeof(word) ||
	     read(line, &word, sizeof(word)) != sizeof(word));
	return word;
}

/* The child opens the device anew. Each side's a then has the other's as its peer. */
static pid_t fork_peer(void)
{
	int ends[2];
	pid_t child;

	make_ends();
	MUST(mlx5dv_init_obj(&(struct mlx5dv_obj){ .qp = { a.qp, &sender.qp } }, MLX5DV_OBJ_QP));
	MUST(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	child = fork();
	MUST(child < 0 ? -1 : 0);
	line = ends[!child];
	close(ends[!!child]);
	if (!child) {
		MUST(mlx5dv_init_obj(&(struct mlx5dv_obj){ .qp = { a.qp, &sender.qp } },
				     MLX5DV_OBJ_QP) != EIO);
		context = NULL;
		pd = NULL;
		forget_qp(&a);
		make_ends();
	}
	a.link.dest_qp_num = exchange(a.qp->qp_num);
	a.link.timeout = 8;
	expose_a();
	MUST(post_receive(&a, SHORT));
	exchange(0);
	return child;
}

static void send_short(void)
{
	begin_request(MLX5_OPCODE_SEND, 0);
	add_inline(a.buffer, SHORT);
	ring_doorbell();
}

PROBE(post_just_before_exit_arrives, "a: RECV 64")
{
	if (!fork_peer()) {
		/* By then the device's thread looks only rarely. */
		linger();
		send_short();
		exit(EXIT_SUCCESS);
	}
	wait(NULL);
	a.unpolled = false;
}

PROBE(killed_peer_stops_answering, "done 0, error 0x15/0x81 at 2; a: in ERR")
{
	pid_t child = fork_peer();

	if (!child)
		exit((int)exchange(0));
	send_short();
	note_cqe(&sender.done);
	MUST(kill(child, SIGKILL));
	wait(NULL);
	send_short();
	note_cqe(&sender.done);
}
