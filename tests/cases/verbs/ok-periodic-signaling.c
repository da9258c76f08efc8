// Nothing goes wrong: only every eighth write is signaled, and far more are posted than the send
// queue holds.
// ranks: 2
// expect: healthy
// seen: no error; both exit 0
#include "rig.h"

enum { DEPTH = 16, PERIOD = 8, WRITES = 400 };

int main(void)
{
	rig_start();
	struct ibv_cq *cq = make_cq(4);
	struct ibv_mr *mr = make_mr(4 * KIB);
	struct ibv_qp *qp = link_to(1 - rank, rc_shape(cq, DEPTH, 1));

	if (rank == 1) {
		offer_region(0, mr);
	} else {
		struct region target = take_region(1, 0);
		for (int i = 1; i <= WRITES; i++) {
			bool signaled = i % PERIOD == 0;
			CHECK(post(qp, IBV_WR_RDMA_WRITE, head_of(mr, 256), target,
				   signaled ? IBV_SEND_SIGNALED : 0));
			if (signaled && i > PERIOD)
				complete(cq, 1);
		}
		complete(cq, 1);
	}
	barrier();
}
