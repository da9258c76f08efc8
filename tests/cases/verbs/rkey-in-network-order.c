// The writer converts an rkey from network byte order although it was sent in host order.
// ranks: 2
// expect: remote-access/unknown-key 0
// seen: rank 0 status 10 (REM_ACCESS_ERR); no async event; both exit 1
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
		target.rkey = ntohl(target.rkey);
		CHECK(post_write(qp, head_of(mr, KIB), target)); /* CAUSE */
		complete(cq, 1);
	}
	barrier();
}
