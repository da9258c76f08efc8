// The writer's CQ holds fewer entries than one burst of signaled writes, so completions are lost.
// ranks: 2
// expect: cq-overrun 0
// seen: no error from post or poll; 41 CQ_ERR async events, which the program does not read; hang,
// rank 0 polling
#include "rig.h"

enum { BURST = 48 };

int main(void)
{
	rig_start();
	struct ibv_cq *cq = NEED(ibv_create_cq(context, 7, NULL, NULL, 0)); /* CAUSE */
	struct ibv_mr *mr = make_mr(4 * KIB);
	struct ibv_qp *qp = link_to(1 - rank, rc_shape(cq, 64, 1));

	if (rank == 1) {
		offer_region(0, mr);
	} else {
		struct region target = take_region(1, 0);
		for (int i = 0; i < BURST; i++)
			CHECK(post_write(qp, head_of(mr, 256), target));
		nap(200);
		complete(cq, BURST);
	}
	barrier();
}
