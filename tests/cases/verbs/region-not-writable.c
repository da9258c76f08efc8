// The owner registers its result buffer for remote reads only, and the peer writes to it.
// ranks: 2
// expect: remote-access/rights 0
// seen: rank 1 status 10 (REM_ACCESS_ERR); no async event; both exit 1
#include "rig.h"

enum { SIZE = 4 * KIB };

int main(void)
{
	rig_start();
	struct ibv_cq *cq = make_cq(16);
	struct ibv_qp *qp = link_to(1 - rank, rc_shape(cq, 8, 1));

	if (rank == 0) {
		int rights = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ;
		struct ibv_mr *mr = NEED(ibv_reg_mr(pd, map_pages(SIZE), SIZE, rights)); /* CAUSE */
		offer_region(0, mr);
	} else {
		struct ibv_mr *mr = make_mr(SIZE);
		struct region result = take_region(0, 0);
		CHECK(post(qp, IBV_WR_RDMA_READ, head_of(mr, SIZE), result, IBV_SEND_SIGNALED));
		complete(cq, 1);
		CHECK(post_write(qp, head_of(mr, SIZE), result));
		complete(cq, 1);
	}
	barrier();
}
