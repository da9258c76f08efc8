// Nothing goes wrong: receives that are still posted at a clean disconnect complete with flush
// errors.
// ranks: 2
// expect: healthy
// seen: 7 completions with status 5 (WR_FLUSH_ERR) on each rank; both exit 0
#include "rig.h"

enum { RECEIVES = 8 };

int main(void)
{
	cm_start();
	struct rdma_cm_id *id;
	if (rank == 0) {
		struct rdma_cm_id *listener = cm_bind();
		CHECK(rdma_listen(listener, 4));
		cm_announce(listener);
		id = cm_expect(RDMA_CM_EVENT_CONNECT_REQUEST);
		cm_make_qp(id);
	} else {
		id = cm_resolve(0);
	}
	struct ibv_cq *cq = id->qp->recv_cq;
	struct ibv_mr *in = make_mr(KIB), *out = make_mr(KIB);
	for (int i = 0; i < RECEIVES; i++)
		CHECK(post_recv(id->qp, head_of(in, KIB)));
	if (rank == 0)
		CHECK(rdma_accept(id, cm_parameters()));
	if (rank == 1)
		CHECK(rdma_connect(id, cm_parameters()));
	cm_expect(RDMA_CM_EVENT_ESTABLISHED);

	CHECK(post_send(id->qp, head_of(out, KIB)));
	complete(cq, 2);
	barrier();

	if (rank == 1)
		CHECK(rdma_disconnect(id));
	cm_expect(RDMA_CM_EVENT_DISCONNECTED);
	if (rank == 0)
		CHECK(rdma_disconnect(id));
	for (int i = 1; i < RECEIVES; i++)
		if (next_completion(cq).status != IBV_WC_WR_FLUSH_ERR)
			fail("a receive was not flushed");
	printf("rank %d: %d receives flushed\n", rank, RECEIVES - 1);
	rdma_destroy_qp(id);
	CHECK(rdma_destroy_id(id));
}
