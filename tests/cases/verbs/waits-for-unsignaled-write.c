// The writer waits for the completion of a write that it posted unsignaled.
// ranks: 2
// expect: missed-completion/unsignaled 0
// seen: no error; hang, rank 0 polling
#include "rig.h"

int main(void)
{
	rig_start();
	struct ibv_cq *cq = make_cq(16);
	struct ibv_mr *mr = make_mr(4 * KIB);
	struct ibv_qp *qp = link_to(1 - rank, rc_shape(cq, 8, 1));

	if (rank == 1) {
		offer_region(0, mr);
	} else {
		struct region target = take_region(1, 0);
		CHECK(post_write(qp, head_of(mr, 4 * KIB), target));
		complete(cq, 1);
		CHECK(post(qp, IBV_WR_RDMA_WRITE, head_of(mr, 8), target, 0)); /* CAUSE */
		complete(cq, 1);
	}
	barrier();
}
