// The sender's buffer pool registers memory in a protection domain of its own, which is not that of
// the QP.
// ranks: 2
// expect: local-access/wrong-pd 0
// seen: rank 0 status 2 (LOC_QP_OP_ERR) on its second send; no async event; both exit 1
#include "rig.h"

static struct ibv_mr *pool_buffer(size_t size)
{
	struct ibv_pd *pool_pd = NEED(ibv_alloc_pd(context));
	return NEED(ibv_reg_mr(pool_pd, map_pages(size), size, IBV_ACCESS_LOCAL_WRITE)); /* CAUSE */
}

int main(void)
{
	rig_start();
	struct ibv_cq *cq = make_cq(16);
	struct ibv_mr *mr = make_mr(4 * KIB);
	struct ibv_qp *qp = link_to(1 - rank, rc_shape(cq, 8, 8));
	for (int i = 0; rank == 1 && i < 2; i++)
		CHECK(post_recv(qp, head_of(mr, 4 * KIB)));
	barrier();

	if (rank == 0) {
		CHECK(post_send(qp, head_of(mr, 64)));
		complete(cq, 1);
		CHECK(post_send(qp, head_of(pool_buffer(4 * KIB), 4 * KIB)));
		complete(cq, 1);
	}
	barrier();
	if (rank == 1)
		complete(cq, 2);
}
