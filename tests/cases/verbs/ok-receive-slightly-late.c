// Nothing goes wrong: a send arrives just before its receive is posted, and an RNR retry delivers
// it.
// ranks: 2
// expect: healthy
// seen: every completion succeeds; both exit 0
#include "rig.h"

int main(void)
{
	rig_start();
	struct ibv_cq *cq = make_cq(16);
	struct ibv_mr *mr = make_mr(4 * KIB);
	struct ibv_qp *qp = link_to(1 - rank, rc_shape(cq, 4, 4));

	for (int round = 0; round < 3; round++) {
		if (rank == 0)
			CHECK(post_send(qp, head_of(mr, KIB)));
		barrier();
		if (rank == 1)
			CHECK(post_recv(qp, head_of(mr, KIB)));
		complete(cq, 1);
	}
	barrier();
}
