/* A QP to the next member and one from the previous, on the software device. */
#include "tests/nccl/mock/parts.h"

#include <infiniband/verbs.h>
#include <stdlib.h>
#include <string.h>

enum { OUT, IN };

struct ring {
	struct ibv_cq *cq;
	struct ibv_qp *qps[2];
};

static void *must(void *made)
{
	if (!made)
		abort();
	return made;
}

static void modify(struct ibv_qp *qp, struct ibv_qp_attr attr, int mask)
{
	if (ibv_modify_qp(qp, &attr, IBV_QP_STATE | mask))
		abort();
}

void ring_open(struct comm *comm)
{
	const char *net = getenv("MOCK_NCCL_NET");
	struct ibv_qp_init_attr init = { .qp_type = IBV_QPT_RC, .cap = { 4, 4, 1, 1, 0 } };
	struct ibv_context *context;
	struct ibv_port_attr port;
	struct ibv_pd *pd;

	if (!net || strcmp(net, "verbs") != 0)
		return;
	context =
		must(ibv_open_device(must(*(struct ibv_device **)must(ibv_get_device_list(NULL)))));
	pd = must(ibv_alloc_pd(context));
	comm->ring = must(malloc(sizeof(*comm->ring)));
	comm->ring->cq = init.send_cq = init.recv_cq =
		must(ibv_create_cq(context, 8, NULL, NULL, 0));
	if (ibv_query_port(context, 1, &port))
		abort();
	comm->members[comm->rank].lid = port.lid;
	for (int way = OUT; way <= IN; way++) {
		struct ibv_qp *qp = comm->ring->qps[way] = must(ibv_create_qp(pd, &init));

		modify(qp, (struct ibv_qp_attr){ IBV_QPS_INIT, .port_num = 1 },
		       IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS);
		comm->members[comm->rank].qpns[way] = qp->qp_num;
	}
}

void ring_connect(struct comm *comm)
{
	for (int way = OUT; comm->ring && way <= IN; way++) {
		const struct shared_member *peer =
			&comm->members[(comm->rank + comm->size + (way == OUT ? 1 : -1)) %
				       comm->size];

		modify(comm->ring->qps[way],
		       (struct ibv_qp_attr){
			       IBV_QPS_RTR, .path_mtu = IBV_MTU_1024,
			       .dest_qp_num = peer->qpns[!way], .min_rnr_timer = 1,
			       .ah_attr = { .dlid = (uint16_t)peer->lid, .port_num = 1 } },
		       IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
			       IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);
		modify(comm->ring->qps[way],
		       (struct ibv_qp_attr){ IBV_QPS_RTS, .timeout = 14, .retry_cnt = 7,
					     .rnr_retry = 7 },
		       IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_SQ_PSN |
			       IBV_QP_MAX_QP_RD_ATOMIC);
	}
}

bool ring_exchange(struct comm *comm)
{
	struct ibv_send_wr send = { .opcode = IBV_WR_SEND, .send_flags = IBV_SEND_SIGNALED }, *bad;
	struct ibv_recv_wr receive = { 0 }, *bad_receive;
	struct ibv_wc wc = { 0 };

	if (ibv_post_recv(comm->ring->qps[IN], &receive, &bad_receive) ||
	    ibv_post_send(comm->ring->qps[OUT], &send, &bad))
		return false;
	for (int done = 0; done < 2 && !wc.status;)
		done += ibv_poll_cq(comm->ring->cq, 1, &wc);
	return !wc.status;
}
