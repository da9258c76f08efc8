/* Every operation of every service, done right. */
#include "tests/softdev/conformance/probe.h"

#include <arpa/inet.h>

#define GRH 40

static void transfer(enum ibv_wr_opcode opcode, uint32_t length)
{
	link_ends();
	MUST(post_receive(&b, BUFFER));
	from_a(opcode, length);
	await(&a, 1);
	/* An unreliable service completes before the data has landed. */
	for (uint64_t until = end_of_patience(); nap_before(until);)
		if (!length || b.buffer[length - 1])
			break;
	note_bytes(b.buffer, a.buffer, length);
}

#define TRANSFER(name, type, opcode, length, expected) \
	PROBE(name, "data intact; " expected) \
	{ \
		use_type(IBV_QPT_##type); \
		transfer(IBV_WR_##opcode, length); \
	}

TRANSFER(send_short, RC, SEND, SHORT, "a: SEND; b: RECV 64")
TRANSFER(send_long, RC, SEND, LONG, "a: SEND; b: RECV 300001")
TRANSFER(send_empty, RC, SEND, 0, "a: SEND; b: RECV 0")
TRANSFER(send_immediate, RC, SEND_WITH_IMM, SHORT, "a: SEND; b: RECV 64 imm 7")
TRANSFER(write_short, RC, RDMA_WRITE, 1, "a: RDMA_WRITE")
TRANSFER(write_long, RC, RDMA_WRITE, LONG, "a: RDMA_WRITE")
TRANSFER(write_immediate, RC, RDMA_WRITE_WITH_IMM, LONG,
	 "a: RDMA_WRITE; b: RECV_RDMA_WITH_IMM 300001 imm 7")
TRANSFER(uc_send, UC, SEND_WITH_IMM, 5000, "a: SEND; b: RECV 5000 imm 7")
TRANSFER(uc_write, UC, RDMA_WRITE, 5000, "a: RDMA_WRITE")

PROBE(send_inline, "data intact; a: SEND; b: RECV 64")
{
	unsigned char data[SHORT];
	struct ibv_send_wr *wr;

	link_ends();
	memcpy(data, a.buffer, SHORT);
	wr = request(&a, IBV_WR_SEND, SHORT);
	wr->send_flags |= IBV_SEND_INLINE;
	*wr->sg_list = (struct ibv_sge){ (uintptr_t)data, SHORT, 0 };
	/* The retry comes after the caller has reused its buffer. */
	MUST(post(&a, wr));
	explicit_bzero(data, SHORT);
	MUST(post_receive(&b, SHORT));
	await(&b, 1);
	note_bytes(b.buffer, a.buffer, SHORT);
}

static struct ibv_sge part_of(const struct end *end, size_t offset, uint32_t length)
{
	return (struct ibv_sge){ (uintptr_t)end->buffer + offset, length, end->mr->lkey };
}

PROBE(sge_lists, "data intact, data intact, data intact; a: SEND; b: RECV 70010")
{
	struct ibv_send_wr *wr;

	link_ends();
	MUST(post_sges(&b, (struct ibv_sge[]){ part_of(&b, 200000, 40000), part_of(&b, 1, 40000) },
		       2));
	wr = request(&a, IBV_WR_SEND, 1);
	wr->sg_list = (struct ibv_sge[]){ part_of(&a, 100, 10), part_of(&a, 1000, 70000) };
	wr->num_sge = 2;
	MUST(post(&a, wr));
	await(&b, 1);
	note_bytes(b.buffer + 200000, a.buffer + 100, 10);
	note_bytes(b.buffer + 200010, a.buffer + 1000, 39990);
	note_bytes(b.buffer + 1, a.buffer + 40990, 30010);
}

PROBE(write_empty_needs_no_key, "a: RDMA_WRITE")
{
	struct ibv_send_wr *wr;

	link_ends();
	wr = request(&a, IBV_WR_RDMA_WRITE, 0);
	wr->wr.rdma.rkey = 0;
	MUST(post(&a, wr));
}

PROBE(read_long, "data intact; b: RDMA_READ")
{
	link_ends();
	MUST(post(&b, request(&b, IBV_WR_RDMA_READ, LONG)));
	await(&b, 1);
	note_bytes(b.buffer, a.buffer, LONG);
}

PROBE(reads_beyond_depth_wait, "a: RDMA_READ x8")
{
	link_ends();
	for (int i = 0; i < DEPTH; i++)
		from_a(IBV_WR_RDMA_READ, 20000);
}

PROBE(fence_waits_for_read, "data intact; b: RDMA_READ, RDMA_WRITE")
{
	struct ibv_send_wr *wr;

	link_ends();
	MUST(post(&b, request(&b, IBV_WR_RDMA_READ, 100000)));
	wr = request(&b, IBV_WR_RDMA_WRITE, 100000);
	wr->send_flags |= IBV_SEND_FENCE;
	wr->wr.rdma.remote_addr += 200000;
	MUST(post(&b, wr));
	await(&b, 2);
	note_bytes(a.buffer + 200000, a.buffer, 100000);
}

static void update(enum ibv_wr_opcode opcode, uint64_t compare_add, uint64_t swap)
{
	struct ibv_send_wr *wr = request(&a, opcode, sizeof(uint64_t));

	wr->wr.atomic.compare_add = compare_add;
	wr->wr.atomic.swap = swap;
	MUST(post(&a, wr));
	await(&a, a.completions + 1);
	note("%d to %d", (int)*(uint64_t *)a.buffer, (int)*(uint64_t *)b.buffer);
}

PROBE(atomics, "0 to 5, 5 to 5, 5 to 9; a: FETCH_ADD, COMP_SWAP x2")
{
	link_ends();
	update(IBV_WR_ATOMIC_FETCH_AND_ADD, 5, 0);
	update(IBV_WR_ATOMIC_CMP_AND_SWP, 4, 8);
	update(IBV_WR_ATOMIC_CMP_AND_SWP, 5, 9);
}

static void write_three_and_signal_last(void)
{
	link_ends();
	for (int id = 1; id <= 3; id++) {
		struct ibv_send_wr *wr = request(&a, IBV_WR_RDMA_WRITE, SHORT);

		wr->wr_id = (uint64_t)id;
		wr->send_flags = id == 3 ? IBV_SEND_SIGNALED : 0;
		MUST(post(&a, wr));
	}
}

PROBE(only_signaled_complete, "id 3, own QP 1; a: RDMA_WRITE")
{
	write_three_and_signal_last();
	await(&a, 1);
	note("id %d, own QP %d", (int)a.last.wr_id, a.last.qp_num == a.qp->qp_num);
}

PROBE(signal_all, "a: RDMA_WRITE x3")
{
	a.shape.sq_sig_all = 1;
	write_three_and_signal_last();
}

PROBE(psn_wraps, "data intact; a: SEND; b: RECV 300001")
{
	a.link.sq_psn = b.link.rq_psn = 0xfffff0;
	transfer(IBV_WR_SEND, LONG);
}

PROBE(srq_send, "data intact; a: SEND; b: RECV 300001")
{
	use_srq(&b);
	transfer(IBV_WR_SEND, LONG);
}

PROBE(region_with_iova, "data intact; a: RDMA_WRITE")
{
	struct ibv_send_wr *wr;

	link_ends();
	b.mr = NEED(ibv_reg_mr_iova(pd, b.buffer, BUFFER, 0x10000, ALL_RIGHTS));
	wr = request(&a, IBV_WR_RDMA_WRITE, SHORT);
	wr->wr.rdma.remote_addr = 0x10000 + 100;
	MUST(post(&a, wr));
	await(&a, 1);
	note_bytes(b.buffer + 100, a.buffer, SHORT);
}

PROBE(ud_send_and_reply, "data intact, from a 1, GRH 1; a: SEND, RECV 40; b: SEND, RECV 104 imm 7")
{
	struct ibv_send_wr *reply;

	use_type(IBV_QPT_UD);
	link_ends();
	a.link.ah_attr.is_global = 1;
	MUST(post_receive(&b, GRH + SHORT));
	from_a(IBV_WR_SEND_WITH_IMM, SHORT);
	await(&b, 1);
	note_bytes(b.buffer + GRH, a.buffer, SHORT);
	note("from a %d, GRH %d", b.last.src_qp == a.qp->qp_num, !!(b.last.wc_flags & IBV_WC_GRH));
	MUST(post_receive(&a, GRH));
	reply = request(&b, IBV_WR_SEND, 0);
	reply->wr.ud.ah = NEED(ibv_create_ah_from_wc(pd, &b.last, (void *)b.buffer, PORT));
	MUST(post(&b, reply));
}

static struct ibv_qp_ex *start_building(void)
{
	struct ibv_qp_ex *qp;

	a.shape.comp_mask = IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
	a.shape.send_ops_flags =
		IBV_QP_EX_WITH_SEND_WITH_IMM | IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_RDMA_READ;
	link_ends();
	qp = NEED(ibv_qp_to_qp_ex(a.qp));
	ibv_wr_start(qp);
	qp->wr_flags = IBV_SEND_SIGNALED;
	ibv_wr_rdma_write(qp, b.mr->rkey, (uintptr_t)b.buffer + 1000);
	ibv_wr_set_sge(qp, a.mr->lkey, (uintptr_t)a.buffer, 5000);
	return qp;
}

PROBE(builders, "complete ok, data intact; a: RDMA_WRITE, RDMA_READ, SEND; b: RECV 10 imm 9")
{
	struct ibv_qp_ex *qp = start_building();

	MUST(post_receive(&b, SHORT));
	ibv_wr_rdma_read(qp, b.mr->rkey, (uintptr_t)b.buffer + 1000);
	ibv_wr_set_sge(qp, a.mr->lkey, (uintptr_t)a.buffer + 7000, 5000);
	ibv_wr_send_imm(qp, htonl(9));
	ibv_wr_set_sge(qp, a.mr->lkey, (uintptr_t)a.buffer, 10);
	note_result("complete", ibv_wr_complete(qp));
	await(&a, 3);
	note_bytes(a.buffer + 7000, a.buffer, 5000);
}

PROBE(builders_abort, "data differs")
{
	ibv_wr_abort(start_building());
	linger();
	note_bytes(b.buffer + 1000, a.buffer, 5000);
}

PROBE(extended_cq, "empty ENOENT, status 0, 64 bytes, own QP 1, next ENOENT; a: SEND")
{
	struct ibv_cq_init_attr_ex shape = {
		.cqe = DEPTH, .wc_flags = IBV_WC_EX_WITH_BYTE_LEN | IBV_WC_EX_WITH_QP_NUM
	};
	struct ibv_poll_cq_attr attr = { 0 };
	struct ibv_cq_ex *cq;

	open_device();
	cq = NEED(ibv_create_cq_ex(context, &shape));
	b.shape.recv_cq = ibv_cq_ex_to_cq(cq);
	b.unpolled = true;
	link_ends();
	note_result("empty", ibv_start_poll(cq, &attr));
	MUST(post_receive(&b, SHORT));
	from_a(IBV_WR_SEND, SHORT);
	while (ibv_start_poll(cq, &attr))
		usleep(1000);
	note("status %d, %u bytes, own QP %d", cq->status, ibv_wc_read_byte_len(cq),
	     ibv_wc_read_qp_num(cq) == b.qp->qp_num);
	note_result("next", ibv_next_poll(cq));
	ibv_end_poll(cq);
}
