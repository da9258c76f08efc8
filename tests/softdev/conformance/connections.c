/* The QP state machine, and connections whose ends disagree or are not ready. */
#include "tests/softdev/conformance/probe.h"

#define SILENCE "a: RETRY_EXC_ERR, in ERR"

static int modify_a(enum ibv_qp_state state, int more, int less)
{
	a.link.qp_state = state;
	return ibv_modify_qp(a.qp, &a.link, (mask_for(&a, state) | more) & ~less);
}

PROBE(transitions_refused, "skipped EINVAL, missing EINVAL, surplus EINVAL; a: in INIT; b: in INIT")
{
	make_ends();
	note_result("skipped", move_to(&a, IBV_QPS_RTS));
	note_result("missing", modify_a(IBV_QPS_RTR, 0, IBV_QP_MIN_RNR_TIMER));
	note_result("surplus", modify_a(IBV_QPS_RTR, IBV_QP_TIMEOUT, 0));
}

PROBE(attributes_refused, "port EINVAL, depth EINVAL, GID index refused; a: in INIT; b: in INIT")
{
	struct ibv_qp_attr right;

	make_ends();
	right = a.link;
	a.link.port_num = PORT + 1;
	note_result("port", move_to(&a, IBV_QPS_INIT));
	a.link = right;
	a.link.max_dest_rd_atomic = 255;
	note_result("depth", move_to(&a, IBV_QPS_RTR));
	a.link = right;
	a.link.ah_attr.is_global = 1;
	a.link.ah_attr.grh.sgid_index = 200;
	note("GID index %s", move_to(&a, IBV_QPS_RTR) ? "refused" : "taken");
}

PROBE(query_returns_attributes, "peer 1, MTU 3, timeout 17, retries 6 and 7, RNR timer 12")
{
	struct ibv_qp_init_attr shape;
	struct ibv_qp_attr attr;

	link_ends();
	MUST(ibv_query_qp(a.qp, &attr, mask_for(&a, IBV_QPS_RTR) | mask_for(&a, IBV_QPS_RTS),
			  &shape));
	note("peer %d, MTU %d, timeout %d, retries %d and %d, RNR timer %d",
	     attr.dest_qp_num == b.qp->qp_num, attr.path_mtu, attr.timeout, attr.retry_cnt,
	     attr.rnr_retry, attr.min_rnr_timer);
}

PROBE(send_before_rts, "in INIT EINVAL, in RTR EINVAL; a: in RTR; b: in INIT")
{
	make_ends();
	note_result("in INIT", post(&a, request(&a, IBV_WR_SEND, 1)));
	MUST(move_to(&a, IBV_QPS_RTR));
	note_result("in RTR", post(&a, request(&a, IBV_WR_SEND, 1)));
}

PROBE(receive_in_reset, "post EINVAL; b: in RESET")
{
	link_ends();
	MUST(move_to(&b, IBV_QPS_RESET));
	note_result("post", post_receive(&b, 1));
}

PROBE(drained_queue_holds_sends, "data differs; a: RDMA_WRITE, SQ_DRAINED")
{
	link_ends();
	a.link.en_sqd_async_notify = 1;
	MUST(modify_a(IBV_QPS_SQD, IBV_QP_EN_SQD_ASYNC_NOTIFY, 0));
	from_a(IBV_WR_RDMA_WRITE, SHORT);
	linger();
	note_bytes(b.buffer, a.buffer, SHORT);
	MUST(modify_a(IBV_QPS_RTS, 0, ~IBV_QP_STATE));
}

PROBE(first_packet_in_rtr, "a: RDMA_WRITE x2; b: COMM_EST, in RTR")
{
	make_ends();
	raise_to_rts(&a);
	MUST(move_to(&b, IBV_QPS_RTR));
	from_a(IBV_WR_RDMA_WRITE, 1);
	from_a(IBV_WR_RDMA_WRITE, 1);
}

/* The retries then take 30 ms. */
static void make_impatient_ends(void)
{
	a.link.timeout = 10;
	make_ends();
}

static void link_and_send(uint32_t length)
{
	link_ends();
	MUST(post_receive(&b, BUFFER));
	from_a(IBV_WR_SEND, length);
}

PROBE(wrong_qpn, "a: RETRY_EXC_ERR, WR_FLUSH_ERR, in ERR")
{
	make_impatient_ends();
	a.link.dest_qp_num += 1000;
	link_and_send(1);
	from_a(IBV_WR_SEND, 1);
}

PROBE(wrong_qpn_on_return, SILENCE "; b: RECV 1")
{
	make_impatient_ends();
	b.link.dest_qp_num += 1000;
	link_and_send(1);
}

PROBE(retry_count_7_is_finite, SILENCE)
{
	make_impatient_ends();
	a.link.retry_cnt = 7;
	a.link.dest_qp_num += 1000;
	link_and_send(1);
	for (int i = 0; i < 6; i++)
		linger();
}

PROBE(timeout_0_is_infinite, "")
{
	make_ends();
	a.link.timeout = a.link.retry_cnt = 0;
	a.link.dest_qp_num += 1000;
	link_and_send(1);
	linger();
}

PROBE(psn_ahead, SILENCE)
{
	make_impatient_ends();
	a.link.sq_psn += 100;
	link_and_send(1);
}

/* It passes for a duplicate, and is acknowledged but not delivered. */
PROBE(psn_just_behind, "a: SEND")
{
	make_impatient_ends();
	a.link.sq_psn--;
	link_and_send(1);
}

PROBE(mtus_differ, "a: SEND, REM_INV_REQ_ERR, in ERR; b: RECV 512, REM_INV_REQ_ERR, in ERR")
{
	b.link.path_mtu = IBV_MTU_512;
	link_and_send(512);
	MUST(post_receive(&b, BUFFER));
	from_a(IBV_WR_SEND, 4000);
}

PROBE(read_depth_0_at_responder, "a: REM_INV_REQ_ERR, in ERR; b: QP_ACCESS_ERR, in ERR")
{
	b.link.max_dest_rd_atomic = 0;
	link_ends();
	from_a(IBV_WR_RDMA_READ, SHORT);
}

PROBE(wrong_qkey, "violations 1; a: SEND")
{
	uint32_t before;

	use_type(IBV_QPT_UD);
	b.link.qkey++;
	open_device();
	before = port.qkey_viol_cntr;
	link_and_send(1);
	for (uint64_t until = end_of_patience(); nap_before(until);)
		if (ibv_query_port(context, PORT, &port) || port.qkey_viol_cntr != before)
			break;
	note("violations %u", port.qkey_viol_cntr - before);
}

PROBE(peer_in_init, SILENCE "; b: in INIT")
{
	make_impatient_ends();
	raise_to_rts(&a);
	from_a(IBV_WR_RDMA_WRITE, 1);
}

PROBE(peer_ready_within_retries, "a: RDMA_WRITE")
{
	a.link.timeout = 16;
	make_ends();
	raise_to_rts(&a);
	from_a(IBV_WR_RDMA_WRITE, 1);
	linger();
	raise_to_rts(&b);
}

PROBE(peer_in_error, SILENCE "; b: in ERR")
{
	make_impatient_ends();
	link_ends();
	MUST(move_to(&b, IBV_QPS_ERR));
	from_a(IBV_WR_RDMA_WRITE, 1);
}

PROBE(peer_replaced, "same number 0; " SILENCE)
{
	make_impatient_ends();
	link_ends();
	MUST(ibv_destroy_qp(b.qp));
	b.qp = NEED(ibv_create_qp_ex(context, &b.shape));
	MUST(move_to(&b, IBV_QPS_INIT));
	raise_to_rts(&b);
	note("same number %d", b.qp->qp_num == a.link.dest_qp_num);
	from_a(IBV_WR_RDMA_WRITE, 1);
}

PROBE(rnr_retries_run_out, "a: RNR_RETRY_EXC_ERR, in ERR")
{
	a.link.rnr_retry = 2;
	link_ends();
	from_a(IBV_WR_SEND, 1);
}

PROBE(rnr_retry_7_is_infinite, "a: SEND; b: RECV 1")
{
	a.link.retry_cnt = 1;
	b.link.min_rnr_timer = 22; /* 20 ms, and so longer than the timeout */
	make_impatient_ends();
	link_ends();
	from_a(IBV_WR_SEND, 1);
	for (int i = 0; i < 6; i++)
		linger();
	MUST(post_receive(&b, 1));
}

/* Code 0 is the longest wait, 655 ms, and not the shortest. */
PROBE(rnr_timer_0_is_long, "a: SEND; b: RECV 1")
{
	a.link.rnr_retry = 6;
	b.link.min_rnr_timer = 0;
	link_ends();
	from_a(IBV_WR_SEND, 1);
	linger();
	MUST(post_receive(&b, 1));
}

static void send_before_receive(enum ibv_qp_type type)
{
	use_type(type);
	link_ends();
	from_a(IBV_WR_SEND, 1);
	await(&a, 1);
	linger();
	MUST(post_receive(&b, 100));
	from_a(IBV_WR_SEND, 2);
}

PROBE(uc_drops_without_receive, "a: SEND x2; b: RECV 2")
{
	send_before_receive(IBV_QPT_UC);
}

PROBE(ud_drops_without_receive, "a: SEND x2; b: RECV 42")
{
	send_before_receive(IBV_QPT_UD);
}
