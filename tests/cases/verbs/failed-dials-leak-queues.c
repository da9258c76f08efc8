// Each handshake with a daemon that is down leaves its CQ and QP behind, until the device has none
// left for a live peer.
// ranks: 3
// expect: setup-rejected/exhausted 1
// seen: ibv_create_cq fails with ENOMEM on rank 1; all exit 1
// on: soft
#include "rig.h"

static bool handshake_with_absent_daemon(void)
{
	return false;
}

static struct ibv_qp *dial(void)
{
	struct ibv_cq *cq = ibv_create_cq(context, 2, NULL, NULL, 0); /* CAUSE */
	if (!cq)
		fail("ibv_create_cq: %s", strerror(errno));
	struct ibv_qp_init_attr shape = rc_shape(cq, 1, 1);
	struct ibv_qp *qp = NEED(ibv_create_qp(pd, &shape));
	return handshake_with_absent_daemon() ? qp : NULL;
}

int main(void)
{
	rig_start();
	struct ibv_cq *cq = make_cq(16);
	struct ibv_mr *mr = make_mr(4 * KIB);
	if (rank < 2) {
		struct ibv_qp *qp = link_to(1 - rank, rc_shape(cq, 8, 1));
		offer_region(0, mr);
		struct region beat = take_region(1 - rank, 0);
		for (int i = 0; i < 20; i++) {
			CHECK(post_write(qp, head_of(mr, 8), beat));
			complete(cq, 1);
		}
	}
	barrier();
	while (rank == 1 && !dial())
		continue;
	barrier();
}
