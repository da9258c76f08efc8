// The target aborts on a failed check of its own, and the writer's next write runs out of retries.
// ranks: 2
// expect: rank-died/abort 1
// seen: rank 1 ends by SIGABRT; rank 0 status 12 (RETRY_EXC_ERR), exit 1
#include "rig.h"

int main(void)
{
	rig_start();
	struct ibv_cq *cq = make_cq(16);
	struct ibv_mr *mr = make_mr(4 * KIB);
	struct ibv_qp *qp = link_to(1 - rank, rc_shape(cq, 8, 1));
	volatile int *step = mr->addr;

	if (rank == 1) {
		offer_region(0, mr);
		while (*step < 10)
			nap(1);
		fprintf(stderr, "rank 1: solver diverged\n");
		abort(); /* CAUSE */
	}

	struct region target = take_region(1, 0);
	for (*step = 1; *step <= 500; ++*step) {
		CHECK(post_write(qp, head_of(mr, KIB), target));
		complete(cq, 1);
		nap(20);
	}
}
