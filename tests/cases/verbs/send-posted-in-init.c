// A rank posts its greeting before it has moved its own QP out of INIT.
// ranks: 2
// expect: post-rejected/qp-state 1
// seen: ibv_post_send returns EINVAL on rank 1; both exit 1
#include "rig.h"

int main(void)
{
	rig_start();
	struct ibv_cq *cq = make_cq(16);
	struct ibv_mr *mr = make_mr(4 * KIB);
	struct ibv_qp *qp = make_qp(rc_shape(cq, 4, 4));
	CHECK(post_recv(qp, head_of(mr, 64)));
	struct endpoint remote = trade_endpoints(qp, 1 - rank);
	if (rank == 0)
		connect_qp(qp, remote);
	barrier();

	if (rank == 1) {
		CHECK(post_send(qp, head_of(mr, 64))); /* CAUSE */
		connect_qp(qp, remote);
	}
	barrier();
	complete(cq, 1);
}
