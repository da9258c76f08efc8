// A client that made its own QP expects rdma_disconnect to flush it, and joins a completion thread
// that waits for that flush.
// ranks: 2
// expect: missed-completion/not-flushed 1
// seen: rank 1 hangs in pthread_join, its thread in ibv_get_cq_event; rank 0 waits at the barrier
// on: soft
#include "rig.h"
#include <pthread.h>
#include <semaphore.h>

enum { PINGS = 10 };
static struct ibv_cq *cq;
static sem_t answered;

static void *completion_thread(void *unused)
{
	for (;;) {
		struct ibv_cq *which;
		struct ibv_wc wc;
		CHECK(ibv_get_cq_event(cq->channel, &which, &unused));
		ibv_ack_cq_events(cq, 1);
		CHECK(ibv_req_notify_cq(cq, 0));
		while (ibv_poll_cq(cq, 1, &wc) == 1) {
			if (wc.status == IBV_WC_WR_FLUSH_ERR)
				return NULL;
			if (wc.opcode == IBV_WC_RECV)
				sem_post(&answered);
		}
	}
}

static void move(struct rdma_cm_id *id, struct ibv_qp *qp, enum ibv_qp_state state)
{
	struct ibv_qp_attr attr = { .qp_state = state };
	int mask;
	CHECK(rdma_init_qp_attr(id, &attr, &mask));
	CHECK(ibv_modify_qp(qp, &attr, mask));
}

static void serve(void)
{
	struct rdma_cm_id *listener = cm_bind();
	CHECK(rdma_listen(listener, 4));
	cm_announce(listener);
	struct rdma_cm_id *id = cm_expect(RDMA_CM_EVENT_CONNECT_REQUEST);
	cm_make_qp(id);
	struct ibv_mr *mr = make_mr(KIB);
	for (int i = 0; i < PINGS; i++)
		CHECK(post_recv(id->qp, head_of(mr, 64)));
	CHECK(rdma_accept(id, cm_parameters()));
	cm_expect(RDMA_CM_EVENT_ESTABLISHED);
	for (int pings = 0; pings < PINGS;)
		if (next_completion(id->qp->recv_cq).opcode == IBV_WC_RECV) {
			CHECK(post_send(id->qp, head_of(mr, 64)));
			pings++;
		}
	cm_expect(RDMA_CM_EVENT_DISCONNECTED);
	CHECK(rdma_disconnect(id));
}

static void ping(void)
{
	struct rdma_cm_id *id;
	uint16_t network_port;
	pthread_t thread;
	fetch(0, "port", 0, &network_port, sizeof network_port);
	struct sockaddr_in address = case_address(network_port);
	CHECK(rdma_create_id(cm_channel, &id, NULL, RDMA_PS_TCP));
	CHECK(rdma_resolve_addr(id, NULL, (struct sockaddr *)&address, 2000));
	cm_expect(RDMA_CM_EVENT_ADDR_RESOLVED);
	CHECK(rdma_resolve_route(id, 2000));
	cm_expect(RDMA_CM_EVENT_ROUTE_RESOLVED);
	pd = NEED(ibv_alloc_pd(context = id->verbs));
	cq = NEED(ibv_create_cq(context, 64, NULL, NEED(ibv_create_comp_channel(context)), 0));
	CHECK(ibv_req_notify_cq(cq, 0));
	struct ibv_qp_init_attr shape = rc_shape(cq, 16, 16);
	struct ibv_qp *qp = NEED(ibv_create_qp(pd, &shape));
	struct ibv_mr *mr = make_mr(KIB);
	move(id, qp, IBV_QPS_INIT);
	CHECK(post_recv(qp, head_of(mr, 64)));
	cm_parameters()->qp_num = qp->qp_num;
	CHECK(rdma_connect(id, cm_parameters()));
	cm_expect(RDMA_CM_EVENT_CONNECT_RESPONSE);
	move(id, qp, IBV_QPS_RTR);
	move(id, qp, IBV_QPS_RTS);
	CHECK(rdma_establish(id));
	sem_init(&answered, 0, 0);
	CHECK(pthread_create(&thread, NULL, completion_thread, NULL));
	for (int i = 0; i < PINGS; i++) {
		CHECK(post_send(qp, head_of(mr, 64)));
		sem_wait(&answered);
		CHECK(post_recv(qp, head_of(mr, 64)));
	}
	CHECK(rdma_disconnect(id)); /* CAUSE */
	cm_expect(RDMA_CM_EVENT_DISCONNECTED);
	pthread_join(thread, NULL);
}

int main(void)
{
	cm_start();
	if (rank == 0)
		serve();
	else
		ping();
	barrier();
}
