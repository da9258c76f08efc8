// The receiver hands out its QP number and then loads its input before going to RTR, so the first
// send runs out of retries.
// ranks: 2
// expect: peer-not-ready 1
// seen: rank 0 status 12 (RETRY_EXC_ERR) before rank 1 reaches RTR; both exit 1
#include "rig.h"

static void load_input(void)
{
	nap(3000);
}

int main(void)
{
	rig_start();
	struct ibv_cq *cq = make_cq(16);
	struct ibv_mr *mr = make_mr(4 * KIB);
	struct ibv_qp *qp = make_qp(rc_shape(cq, 4, 4));
	CHECK(post_recv(qp, head_of(mr, 512)));

	struct endpoint remote = trade_endpoints(qp, 1 - rank);
	if (rank == 1)
		load_input();
	connect_qp(qp, remote); /* CAUSE */

	if (rank == 0) {
		CHECK(post_send(qp, head_of(mr, 512)));
		complete(cq, 1);
	}
	barrier();
	if (rank == 1)
		complete(cq, 1);
}
