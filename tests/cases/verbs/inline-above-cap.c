// The writer sends inline up to a fixed threshold that is above the inline size its QP was granted.
// ranks: 2
// expect: post-rejected/inline-size 0
// seen: ibv_post_send returns EINVAL on rank 0; both exit 1
#include "rig.h"

enum { INLINE_THRESHOLD = 2 * KIB };

int main(void)
{
	rig_start();
	struct ibv_cq *cq = make_cq(16);
	struct ibv_mr *mr = make_mr(8 * KIB);
	struct ibv_qp_init_attr shape = rc_shape(cq, 8, 1);
	shape.cap.max_inline_data = 64;
	struct ibv_qp *qp = link_to(1 - rank, shape);

	if (rank == 1) {
		offer_region(0, mr);
	} else {
		struct region target = take_region(1, 0);
		for (int size = 8; size <= 8 * KIB; size *= 4) {
			unsigned flags = IBV_SEND_SIGNALED |
					 (size <= INLINE_THRESHOLD ? IBV_SEND_INLINE : 0);
			struct ibv_sge sge = head_of(mr, size);
			CHECK(post(qp, IBV_WR_RDMA_WRITE, sge, target, flags)); /* CAUSE */
			complete(cq, 1);
		}
	}
	barrier();
}
