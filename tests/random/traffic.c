/* A rank's posts and its ways of waiting. */
#include "tests/random/rank.h"

#include <poll.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { BATCH = 8, NAP_US = 500, PATIENCE_MS = 900 };

static unsigned unacked[2];

struct ibv_sge start_of(const struct ibv_mr *mr, uint32_t bytes)
{
	return (struct ibv_sge){ (uintptr_t)mr->addr, bytes, mr->lkey };
}

uint64_t next_id(void)
{
	static uint64_t count;

	count++;
	return style.numbering == ZERO_IDS ? 0 : style.numbering == FEW_IDS ? count % 3 : count;
}

struct ibv_send_wr request(const struct link *link, enum ibv_wr_opcode opcode, struct ibv_sge *sge)
{
	struct target target = board->targets[link->peer];
	struct ibv_send_wr wr = { .wr_id = next_id(),
				  .sg_list = sge,
				  .num_sge = 1,
				  .opcode = opcode,
				  .send_flags = IBV_SEND_SIGNALED,
				  .wr.rdma = { target.addr, target.rkey } };

	if (opcode == IBV_WR_ATOMIC_FETCH_AND_ADD) {
		wr.wr.atomic.compare_add = 1;
		wr.wr.atomic.rkey = target.rkey;
	}
	return wr;
}

static int build(struct ibv_qp_ex *qp, const struct ibv_send_wr *wr)
{
	ibv_wr_start(qp);
	qp->wr_id = wr->wr_id;
	qp->wr_flags = wr->send_flags;
	if (wr->opcode == IBV_WR_SEND)
		ibv_wr_send(qp);
	else
		ibv_wr_rdma_write(qp, wr->wr.rdma.rkey, wr->wr.rdma.remote_addr);
	ibv_wr_set_sge_list(qp, (size_t)wr->num_sge, wr->sg_list);
	return ibv_wr_complete(qp);
}

int post(struct link *link, struct ibv_send_wr *wr)
{
	bool can_build = (wr->opcode == IBV_WR_SEND || wr->opcode == IBV_WR_RDMA_WRITE) &&
			 !(wr->send_flags & IBV_SEND_INLINE) && !wr->next;
	struct ibv_send_wr *bad = NULL;
	int error = style.uses_builders && can_build ? build(ibv_qp_to_qp_ex(link->qp), wr)
						     : ibv_post_send(link->qp, wr, &bad);

	for (; wr && wr != bad && (bad || !error); wr = wr->next) {
		link->pending += (wr->send_flags & IBV_SEND_SIGNALED) != 0;
		link->unsignaled = wr->send_flags & IBV_SEND_SIGNALED ? 0 : link->unsignaled + 1;
	}
	return error;
}

int post_receive(const struct link *link, struct ibv_sge sge)
{
	struct ibv_recv_wr wr = { .wr_id = next_id(), .sg_list = &sge, .num_sge = 1 }, *bad;

	return srq ? ibv_post_srq_recv(srq, &wr, &bad) : ibv_post_recv(link->qp, &wr, &bad);
}

static void take(const struct ibv_wc *wc)
{
	struct link *link = links;

	if (wc->status && style.reaction != CARRIES_ON)
		fail(ibv_wc_status_str(wc->status));
	while (link < links + MAX_EDGES && !(link->qp && link->qp->qp_num == wc->qp_num))
		link++;
	if (wc->status || link == links + MAX_EDGES)
		return;
	if (!(wc->opcode & IBV_WC_RECV)) {
		link->pending--;
		return;
	}
	link->arrived++;
	if (style.window > 0)
		CHECK(post_receive(link, start_of(own, LONGEST)));
}

int pump(struct ibv_cq *cq, int most)
{
	struct ibv_wc wc[BATCH];
	int count = ibv_poll_cq(cq, most < BATCH ? most : BATCH, wc);

	CHECK(count < 0);
	for (int i = 0; i < count; i++)
		take(&wc[i]);
	return count;
}

void take_event(void)
{
	struct ibv_cq *cq;
	void *unused;

	if (style.waiting == SLEEPS_IN_POLL)
		poll(&(struct pollfd){ .fd = channel->fd, .events = POLLIN }, 1, -1);
	CHECK(ibv_get_cq_event(channel, &cq, &unused));
	if (style.acks_late)
		unacked[cq != send_cq]++;
	else
		ibv_ack_cq_events(cq, 1);
}

void settle_events(void)
{
	ibv_ack_cq_events(send_cq, unacked[0]);
	ibv_ack_cq_events(recv_cq, unacked[1]);
	unacked[0] = unacked[1] = 0;
}

static long now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

void await(struct ibv_cq *cq)
{
	for (long since = now_ms(); !pump(cq, BATCH);) {
		if (style.waiting != NAPS) {
			CHECK(ibv_req_notify_cq(cq, 0));
			if (pump(cq, BATCH))
				return;
			take_event();
			continue;
		}
		/* A slow machine must not make a sound job fail. */
		if (!board->planted)
			since = now_ms();
		if ((style.follows && board->failed) ||
		    (style.gives_up && now_ms() - since > PATIENCE_MS))
			fail("waiting");
		usleep(NAP_US);
	}
}

void await_sends(struct link *link)
{
	while (link->pending > 0)
		await(link->qp->send_cq);
}

void await_message(struct link *link)
{
	if (!style.window && !link->arrived)
		CHECK(post_receive(link, start_of(own, LONGEST)));
	while (!link->arrived)
		await(link->qp->recv_cq);
	link->arrived--;
}

void flush(struct link *link)
{
	struct ibv_sge sge = start_of(own, 8);
	struct ibv_send_wr wr = request(link, IBV_WR_RDMA_WRITE, &sge);

	if (link->unsignaled)
		CHECK(post(link, &wr));
	await_sends(link);
}
