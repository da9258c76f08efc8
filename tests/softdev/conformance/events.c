/* Completion channels, the events of an SRQ, and the acknowledgements that destroying waits for. */
#include "tests/softdev/conformance/waiting.h"

#include <fcntl.h>

static struct ibv_comp_channel *channel;

static void link_with_channel(void)
{
	open_device();
	channel = NEED(ibv_create_comp_channel(context));
	MUST(fcntl(channel->fd, F_SETFL, O_NONBLOCK));
	b.shape.recv_cq = NEED(ibv_create_cq(context, DEPTH, &b, channel, 0));
	b.unpolled = true;
	link_ends();
}

static void deliver_one(unsigned flags)
{
	struct ibv_send_wr *wr = request(&a, IBV_WR_SEND, 1);

	wr->send_flags |= flags;
	MUST(post_receive(&b, 1));
	MUST(post(&a, wr));
	await(&a, a.completions + 1);
}

/* Leaves them unacknowledged. */
static void note_events(bool expected)
{
	struct ibv_cq *cq;
	void *cq_context;
	int count = 0;

	if (expected)
		MUST(!becomes_readable(channel->fd));
	linger();
	while (!ibv_get_cq_event(channel, &cq, &cq_context))
		count += cq == b.shape.recv_cq && cq_context == &b;
	note("%d then %s", count, strerrorname_np(errno));
}

PROBE(one_event_for_each_arming, "0 then EAGAIN, 1 then EAGAIN; a: SEND x3")
{
	link_with_channel();
	deliver_one(0);
	linger();
	MUST(ibv_req_notify_cq(b.shape.recv_cq, 0));
	note_events(false);
	deliver_one(0);
	deliver_one(0);
	note_events(true);
}

PROBE(solicited_events, "0 then EAGAIN, 1 then EAGAIN; a: SEND x2")
{
	link_with_channel();
	MUST(ibv_req_notify_cq(b.shape.recv_cq, 1));
	deliver_one(0);
	note_events(false);
	deliver_one(IBV_SEND_SOLICITED);
	note_events(true);
}

PROBE(errors_count_as_solicited, "1 then EAGAIN; b: in ERR")
{
	link_with_channel();
	MUST(ibv_req_notify_cq(b.shape.recv_cq, 1));
	MUST(post_receive(&b, 1));
	MUST(move_to(&b, IBV_QPS_ERR));
	note_events(true);
}

static int destroy_cq(void *cq)
{
	return ibv_destroy_cq(cq);
}

PROBE(destroy_cq_waits_for_ack, "1 then EAGAIN, channel EBUSY, blocked, then ok; a: SEND")
{
	link_with_channel();
	MUST(ibv_req_notify_cq(b.shape.recv_cq, 0));
	deliver_one(0);
	note_events(true);
	note_result("channel", ibv_destroy_comp_channel(channel));
	MUST(ibv_destroy_qp(b.qp));
	forget_qp(&b);
	start_call(destroy_cq, b.shape.recv_cq);
	ibv_ack_cq_events(b.shape.recv_cq, 1);
	finish_call();
}

static void fall_below_srq_limit(void)
{
	use_srq(&b);
	link_ends();
	for (int i = 0; i < 4; i++)
		MUST(post_receive(&b, 1));
	MUST(ibv_modify_srq(b.shape.srq, &(struct ibv_srq_attr){ .srq_limit = 3 }, IBV_SRQ_LIMIT));
	for (int i = 0; i < 4; i++)
		from_a(IBV_WR_SEND, 1);
}

PROBE(srq_limit_fires_once, "limit 0; a: SEND x4; b: RECV 1 x4, SRQ_LIMIT_REACHED")
{
	struct ibv_srq_attr attr;

	fall_below_srq_limit();
	await(&b, 4);
	MUST(ibv_query_srq(b.shape.srq, &attr));
	note("limit %u", attr.srq_limit);
}

static int destroy_srq(void *srq)
{
	return ibv_destroy_srq(srq);
}

PROBE(destroy_srq_waits_for_ack, "blocked, then ok")
{
	struct ibv_async_event event;

	a.unpolled = b.unpolled = true;
	fall_below_srq_limit();
	MUST(!becomes_readable(context->async_fd));
	MUST(ibv_get_async_event(context, &event));
	MUST(ibv_destroy_qp(a.qp));
	MUST(ibv_destroy_qp(b.qp));
	forget_qp(&a);
	forget_qp(&b);
	start_call(destroy_srq, b.shape.srq);
	ibv_ack_async_event(&event);
	finish_call();
}

PROBE(last_wqe_reached, "b: QP_LAST_WQE_REACHED, in ERR")
{
	use_srq(&b);
	link_ends();
	MUST(post_receive(&b, 1));
	MUST(move_to(&b, IBV_QPS_ERR));
}
