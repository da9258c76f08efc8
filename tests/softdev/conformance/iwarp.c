/* What is different on iWARP. */
#include "tests/softdev/conformance/manager.h"

PROBE(iwarp_connects_out_of_sight,
      "last set RTR, peer 0, data intact; a: RDMA_WRITE, SEND; b: RECV 1")
{
	struct ibv_qp_init_attr shape;
	struct ibv_qp_attr attr;

	establish();
	note("last set %s", b.qp->state == IBV_QPS_RTS ? "RTS" : "RTR");
	MUST(ibv_query_qp(a.qp, &attr, IBV_QP_DEST_QPN, &shape));
	note("peer %u", attr.dest_qp_num);
	MUST(post_receive(&b, 1));
	from_a(IBV_WR_RDMA_WRITE, LONG);
	from_a(IBV_WR_SEND, 1);
	await(&b, 1);
	note_bytes(b.buffer, a.buffer, LONG);
}

PROBE(iwarp_request_names_no_qp, "CONNECT_REQUEST 0, hello in 6, QP 0; a: in INIT")
{
	dial();
	note_event(listener);
	note("QP %u", latest.param.conn.qp_num);
}

PROBE(iwarp_reject, "REJECTED -111, busy in 5; a: in ERR")
{
	take_request();
	MUST(rdma_reject(passive, "busy", sizeof("busy")));
	note_event(active);
}

PROBE(iwarp_disconnect_ends_both,
      "DISCONNECTED 0, DISCONNECTED 0; a: in ERR; b: WR_FLUSH_ERR, in ERR")
{
	establish();
	MUST(post_receive(&b, 1));
	MUST(rdma_disconnect(active));
	note_event(active);
	note_event(passive);
}

PROBE(iwarp_has_no_rnr_retry,
      "DISCONNECTED 0, DISCONNECTED 0; a: REM_OP_ERR, in ERR; b: QP_REQ_ERR, in ERR")
{
	establish();
	from_a(IBV_WR_SEND, 1);
	note_event(active);
	note_event(passive);
}

PROBE(iwarp_read_needs_remote_write_on_sink, "a: LOC_PROT_ERR, in ERR; b: in ERR")
{
	establish();
	a.mr = NEED(ibv_reg_mr(pd, a.buffer, BUFFER, IBV_ACCESS_LOCAL_WRITE));
	from_a(IBV_WR_RDMA_READ, SHORT);
}

PROBE(iwarp_lacks, "immediate EOPNOTSUPP, atomic EOPNOTSUPP, UD EOPNOTSUPP")
{
	establish();
	note_result("immediate", post(&a, request(&a, IBV_WR_SEND_WITH_IMM, 1)));
	note_result("atomic", post(&a, request(&a, IBV_WR_ATOMIC_FETCH_AND_ADD, 8)));
	use_type(IBV_QPT_UD);
	note_object("UD", ibv_create_qp_ex(context, &a.shape));
}

PROBE(iwarp_cannot_be_connected_by_hand, "RTS EINVAL; a: in RTR; b: in INIT")
{
	make_ends();
	MUST(move_to(&a, IBV_QPS_RTR));
	note_result("RTS", move_to(&a, IBV_QPS_RTS));
}
