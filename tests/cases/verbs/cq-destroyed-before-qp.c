// A stream is closed in the wrong order, so its CQ is refused as busy, unchecked, and the PD cannot
// be freed at the end.
// ranks: 3
// expect: teardown-refused 1
// seen: ibv_destroy_cq returns EBUSY at each close on rank 1, and later ibv_dealloc_pd; rank 1
// exits 1 on: soft
#include "rig.h"

int main(void)
{
	rig_start();
	struct ibv_mr *mr = make_mr(4 * KIB);
	for (int stream = 0; stream < 4; stream++) {
		struct ibv_cq *cq = make_cq(4096);
		struct ibv_qp *qp = make_qp(rc_shape(cq, 8, 8));
		struct ibv_mr *credit = make_mr(KIB);
		if (rank < 2) {
			struct endpoint mine = { qp->qp_num, first_psn(qp), port.lid, gid }, theirs;
			publish("stream", stream, &mine, sizeof mine);
			fetch(1 - rank, "stream", stream, &theirs, sizeof theirs);
			connect_qp(qp, theirs);
			for (int i = 0; i < 4; i++)
				CHECK(post_recv(qp, head_of(mr, KIB)));
		}
		barrier();
		if (rank < 2) {
			for (int i = 0; i < 4; i++)
				CHECK(post_send(qp, head_of(credit, KIB)));
			complete(cq, 8);
		}
		barrier();
		if (rank == 1) {
			if (ibv_destroy_cq(cq) == 0) /* CAUSE */
				ibv_dereg_mr(credit);
			ibv_destroy_qp(qp);
		} else {
			ibv_destroy_qp(qp);
			if (ibv_destroy_cq(cq) == 0)
				ibv_dereg_mr(credit);
		}
	}
	barrier();
	CHECK(ibv_dereg_mr(mr));
	CHECK(ibv_dealloc_pd(pd));
}
