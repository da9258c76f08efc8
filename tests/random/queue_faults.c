/* Faults with work queues, completion queues and their events. */
#include "tests/random/faults.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

void ask_too_much(struct link *link)
{
	struct ibv_qp_init_attr shape = qp_shape();
	struct ibv_device_attr device;

	if (link->end)
		return;
	CHECK(ibv_query_device(context, &device));
	if (choose(2))
		NEED(ibv_create_cq(context, device.max_cqe + 1, NULL, NULL, 0));
	shape.cap.max_send_wr = (uint32_t)device.max_qp_wr * 2;
	NEED(ibv_create_qp(pd, &shape));
}

/* Some programs do not look at the result, and then wait for the completion. */
static void post_refused(struct link *link, struct ibv_send_wr *wr)
{
	if (post(link, wr) && style.reaction != CARRIES_ON)
		fail("ibv_post_send");
	for (;;)
		await(send_cq);
}

void too_many_sges(struct link *link)
{
	struct ibv_sge sges[24];
	struct ibv_send_wr wr = request(link, IBV_WR_RDMA_WRITE, sges);

	for (wr.num_sge = 0; wr.num_sge < 24; wr.num_sge++)
		sges[wr.num_sge] = start_of(own, 32);
	if (!link->end)
		post_refused(link, &wr);
}

void too_much_inline(struct link *link)
{
	struct ibv_sge sge = start_of(own, LONGEST / 2);
	struct ibv_send_wr wr = request(link, IBV_WR_RDMA_WRITE, &sge);

	wr.send_flags |= IBV_SEND_INLINE;
	if (!link->end)
		post_refused(link, &wr);
}

void post_too_early(struct link *link)
{
	struct ibv_sge sge = start_of(own, 128);
	struct ibv_send_wr wr = request(link, IBV_WR_SEND, &sge);

	if (!link->end)
		post_refused(link, &wr);
	await_message(link);
}

/* The request is refused for its length before any of its bytes are looked at. */
void send_too_much(struct link *link)
{
	size_t half = port.max_msg_sz / 2 + LONGEST;
	void *pages =
		mmap(NULL, half, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	struct ibv_sge sges[2];
	struct ibv_send_wr wr = request(link, IBV_WR_SEND, sges);

	if (link->end)
		return;
	sges[0] = sges[1] = start_of(NEED(ibv_reg_mr(pd, pages, half, 0)), (uint32_t)half);
	wr.num_sge = 2;
	post_refused(link, &wr);
}

static void post_until_refused(struct link *link, unsigned flags, bool retries)
{
	struct ibv_sge sge = start_of(own, 128);

	while (!link->end) {
		struct ibv_send_wr wr = request(link, IBV_WR_RDMA_WRITE, &sge);

		wr.send_flags = flags;
		if (!post(link, &wr))
			continue;
		if (!retries || (style.follows && board->failed))
			fail("ibv_post_send");
		usleep(2000);
	}
}

void never_signal(struct link *link)
{
	post_until_refused(link, 0, choose(2));
}

void never_poll(struct link *link)
{
	post_until_refused(link, IBV_SEND_SIGNALED, choose(2));
}

void post_long_list(struct link *link)
{
	enum { LENGTH = 8 * SEND_DEPTH };
	struct ibv_sge sge = start_of(own, 128);
	struct ibv_send_wr list[LENGTH];

	for (int i = 0; i < LENGTH; i++) {
		list[i] = request(link, IBV_WR_RDMA_WRITE, &sge);
		list[i].next = i + 1 < LENGTH ? &list[i + 1] : NULL;
	}
	if (!link->end)
		CHECK(post(link, list));
}

void overfill_receives(struct link *link)
{
	while (!link->end)
		CHECK(post_receive(link, start_of(own, LONGEST)));
}

/* The messages come faster than they are polled, to a CQ that has been made small. */
void overrun_cq(struct link *link)
{
	enum { BURST = 14 };
	struct ibv_sge sge = start_of(own, 128);

	use_up_receives(link, 0);
	for (int i = 0; !link->end && i < BURST; i++)
		CHECK(post_receive(link, sge));
	if (!link->end)
		CHECK(ibv_resize_cq(recv_cq, 3));
	meet();
	for (int i = 0; link->end && i < BURST; i++) {
		struct ibv_send_wr wr = request(link, IBV_WR_SEND, &sge);

		CHECK(post(link, &wr));
	}
	meet();
	usleep(100000);
	for (int i = 0; !link->end && i < BURST; i++)
		await_message(link);
	await_sends(link);
}

static bool has_event(void)
{
	return poll(&(struct pollfd){ .fd = channel->fd, .events = POLLIN }, 1, 0) > 0;
}

/* Earlier waits may have left the CQs armed, or events in the channel. */
static void disarm(struct link *link)
{
	struct ibv_sge sge = start_of(own, 8);
	struct ibv_send_wr wr = request(link, IBV_WR_RDMA_WRITE, &sge);

	use_up_receives(link, 0);
	if (!link->end) {
		for (int i = 0; i < 4; i++)
			CHECK(post_receive(link, start_of(own, LONGEST)));
		CHECK(post(link, &wr));
	}
	meet();
	if (link->end)
		message(link, 1, 8);
	meet();
	while (!link->end && (link->pending || !link->arrived))
		pump(link->pending ? send_cq : recv_cq, 1);
	while (!link->end && has_event())
		take_event();
	link->arrived = 0;
}

/* Returns at end 0 once the messages have arrived. */
static void deliver(struct link *link, int count)
{
	meet();
	while (link->end && count--)
		message(link, 1, 64);
	meet();
}

void arm_late(struct link *link)
{
	disarm(link);
	CHECK(!link->end && pump(recv_cq, 1));
	deliver(link, 1);
	if (!link->end) {
		CHECK(ibv_req_notify_cq(recv_cq, 0));
		take_event();
	}
}

void never_arm(struct link *link)
{
	disarm(link);
	CHECK(!link->end && choose(2) && ibv_req_notify_cq(recv_cq, 1));
	deliver(link, 1);
	if (!link->end)
		take_event();
}

void drain_partly(struct link *link)
{
	bool arms_first = choose(2);

	disarm(link);
	CHECK(!link->end && ibv_req_notify_cq(recv_cq, 0));
	deliver(link, 3);
	while (!link->end) {
		take_event();
		CHECK(arms_first && ibv_req_notify_cq(recv_cq, 0));
		pump(recv_cq, 1);
		CHECK(!arms_first && ibv_req_notify_cq(recv_cq, 0));
	}
}

void poll_other_cq(struct link *link)
{
	if (link->end) {
		message(link, 1, 64);
		message(link, 0, 64);
	}
	if (!link->end && !style.window)
		CHECK(post_receive(link, start_of(own, LONGEST)));
	if (!link->end)
		await(send_cq);
}

void wait_for_unsignaled(struct link *link)
{
	struct ibv_sge sge = start_of(own, 128);
	struct ibv_send_wr wr = request(link, IBV_WR_RDMA_WRITE, &sge);

	if (link->end)
		return;
	wr.send_flags = 0;
	CHECK(post(link, &wr));
	await(send_cq);
}

static void destroy_qps(void)
{
	for (struct link *link = links; link < links + plan.edge_count; link++)
		CHECK(link->qp && ibv_destroy_qp(link->qp));
}

void keep_cq_event(struct link *link)
{
	struct ibv_cq *cq;
	void *unused;

	disarm(link);
	CHECK(!link->end && ibv_req_notify_cq(recv_cq, 0));
	deliver(link, 1);
	if (link->end)
		return;
	settle_events();
	CHECK(ibv_get_cq_event(channel, &cq, &unused));
	destroy_qps();
	CHECK(ibv_destroy_cq(cq));
}

void keep_async_event(struct link *link)
{
	struct ibv_async_event event = { 0 };

	if (!link->end)
		CHECK(ibv_modify_srq(srq,
				     &(struct ibv_srq_attr){ .srq_limit = (uint32_t)style.window },
				     IBV_SRQ_LIMIT));
	meet();
	message(link, 1, 64);
	meet();
	if (link->end)
		return;
	while (event.event_type != IBV_EVENT_SRQ_LIMIT_REACHED)
		CHECK(ibv_get_async_event(context, &event));
	destroy_qps();
	CHECK(ibv_destroy_srq(srq));
}

/* The completions that a QP has made and that were not polled go with it. */
void reset_under_sends(struct link *link)
{
	struct ibv_sge sge = start_of(own, 128);
	struct ibv_send_wr wr = request(link, IBV_WR_RDMA_WRITE, &sge);

	if (link->end)
		return;
	CHECK(post(link, &wr));
	if (choose(2)) {
		CHECK(ibv_modify_qp(link->qp, &(struct ibv_qp_attr){ .qp_state = IBV_QPS_RESET },
				    IBV_QP_STATE));
	} else {
		CHECK(ibv_destroy_qp(link->qp));
		link->qp = NULL;
	}
	for (;;)
		await(send_cq);
}

void leak_domains(struct link *link)
{
	while (!link->end)
		NEED(ibv_alloc_pd(context));
}

void free_busy_domain(struct link *link)
{
	if (!link->end)
		CHECK(ibv_dealloc_pd(pd));
}
