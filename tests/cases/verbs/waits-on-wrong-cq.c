// The receiver polls its send CQ for a message whose completion goes to its receive CQ.
// ranks: 2
// expect: missed-completion/wrong-cq 1
// seen: no error; hang, both polling
#include "rig.h"

int main(void)
{
	rig_start();
	struct ibv_mr *mr = make_mr(4 * KIB);
	struct ibv_qp_init_attr shape = rc_shape(make_cq(16), 4, 4);
	shape.recv_cq = make_cq(16);
	struct ibv_qp *qp = link_to(1 - rank, shape);
	CHECK(post_recv(qp, head_of(mr, 128)));
	barrier();

	if (rank == 0) {
		CHECK(post_send(qp, head_of(mr, 128)));
		complete(qp->send_cq, 1);
		complete(qp->recv_cq, 1);
	} else {
		complete(qp->send_cq, 1); /* CAUSE */
		CHECK(post_send(qp, head_of(mr, 128)));
		complete(qp->send_cq, 1);
	}
	barrier();
}
