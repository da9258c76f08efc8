/*
 * counted-job CONNECTIONS MESSAGES [MORE]: two ranks of tests/cases/launch connect, exchange
 * messages and part, again and again. Each prints the calls that it made, and the clock around its
 * last post. The last connection can have MORE messages, after which rank 0 writes with a wrong
 * key.
 */
#undef _GNU_SOURCE
#include "tests/cases/verbs/rig.h"

#include <time.h>

static long sends, receives, completions, connects, async_events;
static long long before_post, after_post;
static struct ibv_sge sge;

static long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

/* As a list, which is recorded request by request all the same. */
static void post_receives(struct ibv_qp *qp)
{
	struct ibv_recv_wr second = { .sg_list = &sge, .num_sge = 1 }, first = second, *bad;

	first.next = &second;
	CHECK(ibv_post_recv(qp, &first, &bad));
	receives += 2;
}

/* A QP that uses an SRQ raises an event when it goes into error. */
static void raise_async_event(void)
{
	struct ibv_srq_init_attr srq = { .attr = { .max_wr = 1, .max_sge = 1 } };
	struct ibv_qp_init_attr shape = rc_shape(make_cq(1), 1, 1);
	struct ibv_async_event event;

	shape.srq = NEED(ibv_create_srq(pd, &srq));
	CHECK(ibv_modify_qp(make_qp(shape), &(struct ibv_qp_attr){ .qp_state = IBV_QPS_ERR },
			    IBV_QP_STATE));
	do {
		CHECK(ibv_get_async_event(context, &event));
		ibv_ack_async_event(&event);
		async_events++;
	} while (event.event_type != IBV_EVENT_QP_LAST_WQE_REACHED);
}

static struct rdma_cm_id *dial(void)
{
	struct rdma_cm_id *id = rank ? cm_expect(RDMA_CM_EVENT_CONNECT_REQUEST) : cm_resolve(1);

	if (rank)
		cm_make_qp(id);
	if (!sge.length)
		sge = head_of(make_mr(KIB), 8);
	post_receives(id->qp);
	CHECK((rank ? rdma_accept : rdma_connect)(id, cm_parameters()));
	connects++;
	return cm_expect(RDMA_CM_EVENT_ESTABLISHED);
}

/* Receives are posted a round ahead, as a send that finds none waits 655 ms. */
static void exchange(struct ibv_qp *qp, bool is_last)
{
	if (!is_last)
		post_receives(qp);
	for (int i = 0; i < 2; i++) {
		before_post = now();
		CHECK(post_send(qp, sge));
		after_post = now();
		sends++;
	}
	complete(qp->send_cq, 4);
	completions += 4;
}

static void exchange_many(struct ibv_qp *qp, long messages)
{
	for (long pairs = messages / 2; pairs > 0; pairs--)
		exchange(qp, pairs == 1);
}

static void hang_up(struct rdma_cm_id *id)
{
	struct ibv_cq *cq = id->qp->send_cq;

	if (rank)
		cm_expect(RDMA_CM_EVENT_DISCONNECTED);
	CHECK(rdma_disconnect(id));
	if (!rank)
		cm_expect(RDMA_CM_EVENT_DISCONNECTED);
	rdma_destroy_qp(id);
	CHECK(ibv_destroy_cq(cq));
	CHECK(rdma_destroy_id(id));
}

int main(int argc, char **argv)
{
	long connections = argc > 2 ? strtol(argv[1], NULL, 10) : 0;
	long more = argc > 3 ? strtol(argv[3], NULL, 10) : 0;
	struct rdma_cm_id *listener;

	cm_start();
	listener = cm_bind();
	CHECK(rdma_listen(listener, 4));
	cm_announce(listener);
	while (connections-- > 0) {
		struct rdma_cm_id *id = dial();

		exchange_many(id->qp, strtol(argv[2], NULL, 10) + (connections ? 0 : more));
		if (!connections && argc > 3 && !rank) {
			CHECK(post_write(id->qp, sge, (struct region){ 4096, 12345 }));
			complete(id->qp->send_cq, 1);
		}
		if (connections || argc == 3)
			hang_up(id);
	}
	barrier();
	raise_async_event();
	printf("%d %ld %ld %ld %ld %ld %lld %lld\n", getpid(), sends, receives, completions,
	       connects, async_events, before_post, after_post);
}
