// The receiver uses up its first four receives and posts no more, and the sender does not retry on
// RNR.
// ranks: 2
// expect: receiver-not-ready/rq 1
// seen: rank 0 status 13 (RNR_RETRY_EXC_ERR), exit 1; rank 1 hangs polling
#include "rig.h"

enum { WINDOW = 4, MESSAGES = 6 };

int main(void)
{
	rig_start();
	rnr_retry = 0;
	struct ibv_cq *cq = make_cq(16);
	struct ibv_mr *mr = make_mr(4 * KIB);
	struct ibv_qp *qp = link_to(1 - rank, rc_shape(cq, 8, 8));
	for (int i = 0; rank == 1 && i < WINDOW; i++)
		CHECK(post_recv(qp, head_of(mr, KIB))); /* CAUSE */
	barrier();

	for (int i = 0; i < MESSAGES; i++) {
		if (rank == 0)
			CHECK(post_send(qp, head_of(mr, KIB)));
		complete(cq, 1);
	}
	barrier();
}
