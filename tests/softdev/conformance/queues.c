/* The depth of queues, the size of messages, and what a queue keeps or flushes. */
#include "tests/softdev/conformance/probe.h"

#include <sys/param.h>

#define PLENTY 200

static int write_unsignaled(void)
{
	struct ibv_send_wr *wr = request(&a, IBV_WR_RDMA_WRITE, 1);

	wr->send_flags = 0;
	return post(&a, wr);
}

static int write_signaled(void)
{
	return post(&a, request(&a, IBV_WR_RDMA_WRITE, 1));
}

static int receive_on_b(void)
{
	return post_receive(&b, SHORT);
}

/* Slowly, so that the device keeps up. */
static void fill(int (*post_one)(void), uint32_t granted)
{
	uint32_t taken = 0;
	int error = 0;

	for (; taken < PLENTY && !(error = post_one()); taken++)
		usleep(1000);
	note_result(!error	       ? "all posts"
		    : taken == granted ? "at the granted depth"
				       : "at another depth",
		    error);
}

PROBE(sq_full_of_unsignaled, "at the granted depth ENOMEM")
{
	link_ends();
	fill(write_unsignaled, a.shape.cap.max_send_wr);
}

PROBE(sq_full_of_unpolled, "at the granted depth ENOMEM")
{
	a.unpolled = true;
	link_ends();
	fill(write_signaled, a.shape.cap.max_send_wr);
}

PROBE(sq_freed_by_later_completion, "a: RDMA_WRITE x20")
{
	link_ends();
	for (int round = 1; round <= 20; round++) {
		for (int i = 1; i < DEPTH; i++)
			MUST(write_unsignaled());
		MUST(write_signaled());
		await(&a, round);
	}
}

PROBE(rq_full, "at the granted depth ENOMEM")
{
	link_ends();
	fill(receive_on_b, b.shape.cap.max_recv_wr);
}

PROBE(srq_full, "at the granted depth ENOMEM")
{
	struct ibv_srq_attr attr;

	use_srq(&b);
	MUST(ibv_query_srq(b.shape.srq, &attr));
	fill(receive_on_b, attr.max_wr);
}

PROBE(list_stops_at_bad_request, "post EINVAL, second 1; a: RDMA_WRITE")
{
	static struct ibv_sge sges[PLENTY];
	struct ibv_send_wr first, second, *bad;

	link_ends();
	first = second = *request(&a, IBV_WR_RDMA_WRITE, 1);
	first.next = &second;
	second.sg_list = sges;
	second.num_sge = (int)a.shape.cap.max_send_sge + 1;
	note_result("post", ibv_post_send(a.qp, &first, &bad));
	note("second %d", bad == &second);
}

PROBE(inline_above_cap, "post EINVAL")
{
	struct ibv_send_wr *wr;

	link_ends();
	wr = request(&a, IBV_WR_RDMA_WRITE, a.shape.cap.max_inline_data + 1);
	wr->send_flags |= IBV_SEND_INLINE;
	note_result("post", post(&a, wr));
}

PROBE(sizes_above_limits, "QP EINVAL, CQ EINVAL, SRQ EINVAL")
{
	struct ibv_srq_init_attr srq = { .attr.max_sge = 1 };
	struct ibv_device_attr limits;

	open_device();
	MUST(ibv_query_device(context, &limits));
	a.shape.cap.max_send_wr = (uint32_t)limits.max_qp_wr + 1;
	srq.attr.max_wr = (uint32_t)limits.max_srq_wr + 1;
	note_object("QP", ibv_create_qp_ex(context, &a.shape));
	note_object("CQ", ibv_create_cq(context, limits.max_cqe + 1, NULL, NULL, 0));
	note_object("SRQ", ibv_create_srq(pd, &srq));
}

PROBE(uc_on_srq, "create EINVAL")
{
	use_type(IBV_QPT_UC);
	use_srq(&a);
	note_object("create", ibv_create_qp_ex(context, &a.shape));
}

PROBE(cq_overrun, "a: CQ_ERR, QP_FATAL, in ERR")
{
	open_device();
	a.shape.send_cq = NEED(ibv_create_cq(context, 1, NULL, NULL, 0));
	a.unpolled = true;
	link_ends();
	for (int i = 0; i <= a.shape.send_cq->cqe; i++)
		MUST(write_signaled());
}

PROBE(cq_resize_keeps_entries, "resize ok; a: RDMA_WRITE x6")
{
	open_device();
	a.shape.send_cq = NEED(ibv_create_cq(context, 3, NULL, NULL, 0));
	link_ends();
	for (int i = 0; i < 6; i++) {
		if (i == 3) {
			linger();
			note_result("resize", ibv_resize_cq(a.shape.send_cq, 100));
		}
		MUST(write_signaled());
	}
}

PROBE(receive_too_short, "a: REM_INV_REQ_ERR, in ERR; b: LOC_LEN_ERR, WR_FLUSH_ERR, in ERR")
{
	link_ends();
	MUST(receive_on_b());
	MUST(receive_on_b());
	from_a(IBV_WR_SEND, SHORT + 1);
}

PROBE(message_too_long, "a: LOC_LEN_ERR, in ERR")
{
	open_device();
	/* Where the limit is beyond what a test can register, the length is refused first. */
	for (int i = 0; i < 2; i++) {
		struct end *end = i ? &b : &a;

		end->mr = make_region(pd, MIN(port.max_msg_sz + 1, 9U << 20), ALL_RIGHTS);
		end->buffer = end->mr->addr;
	}
	link_ends();
	from_a(IBV_WR_RDMA_WRITE, port.max_msg_sz + 1);
}

PROBE(datagram_above_mtu, "a: SEND")
{
	use_type(IBV_QPT_UD);
	link_ends();
	MUST(post_receive(&b, BUFFER));
	from_a(IBV_WR_SEND, (128U << port.active_mtu) + 1);
}

PROBE(datagram_without_room_for_header, "a: SEND; b: LOC_LEN_ERR, in ERR")
{
	use_type(IBV_QPT_UD);
	link_ends();
	MUST(receive_on_b());
	from_a(IBV_WR_SEND, SHORT);
}

PROBE(error_state_flushes, "a: WR_FLUSH_ERR x2, WR_FLUSH_ERR x3, in ERR")
{
	link_ends();
	for (int i = 0; i < 3; i++)
		MUST(post_receive(&a, SHORT));
	from_a(IBV_WR_SEND, 1);
	MUST(write_unsignaled());
	MUST(move_to(&a, IBV_QPS_ERR));
}

PROBE(posts_in_error_state_flush, "send ok, receive ok; a: WR_FLUSH_ERR, WR_FLUSH_ERR, in ERR")
{
	link_ends();
	MUST(move_to(&a, IBV_QPS_ERR));
	note_result("send", write_unsignaled());
	note_result("receive", post_receive(&a, SHORT));
}

PROBE(reset_drops_receives, "a: SEND; b: RECV 100")
{
	link_ends();
	MUST(post_receive(&b, 1));
	MUST(move_to(&b, IBV_QPS_RESET));
	MUST(move_to(&b, IBV_QPS_INIT));
	raise_to_rts(&b);
	MUST(post_receive(&b, 100));
	from_a(IBV_WR_SEND, 100);
}

PROBE(objects_in_use_stay, "PD EBUSY, CQ EBUSY, SRQ EBUSY")
{
	use_srq(&b);
	link_ends();
	note_result("PD", ibv_dealloc_pd(pd));
	note_result("CQ", ibv_destroy_cq(a.shape.send_cq));
	note_result("SRQ", ibv_destroy_srq(b.shape.srq));
}
