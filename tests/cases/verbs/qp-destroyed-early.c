// The receiver destroys its QP after the last data message, while the sender still has a trailer to
// send.
// ranks: 2
// expect: peer-qp-gone/destroyed 1
// seen: rank 0 status 12 (RETRY_EXC_ERR); both exit 1
#include "rig.h"

enum { MESSAGES = 5 };

int main(void)
{
	rig_start();
	struct ibv_cq *cq = make_cq(16);
	struct ibv_mr *mr = make_mr(4 * KIB);
	struct ibv_qp *qp = link_to(1 - rank, rc_shape(cq, 8, 8));
	for (int i = 0; rank == 1 && i <= MESSAGES; i++)
		CHECK(post_recv(qp, head_of(mr, KIB)));
	barrier();

	for (int i = 0; rank == 0 && i < MESSAGES; i++)
		CHECK(post_send(qp, head_of(mr, KIB)));
	complete(cq, MESSAGES);
	barrier();

	if (rank == 1)
		CHECK(ibv_destroy_qp(qp)); /* CAUSE */
	barrier();

	if (rank == 0) {
		CHECK(post_send(qp, head_of(mr, 16)));
		complete(cq, 1);
	}
	barrier();
}
