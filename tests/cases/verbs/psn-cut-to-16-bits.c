// The receiver keeps only 16 of the 24 bits of its peer's starting PSN.
// ranks: 2
// expect: qp-misconnected/psn 1
// seen: rank 0 status 12 (RETRY_EXC_ERR), exit 1; rank 1 hangs polling
#include "rig.h"

int main(void)
{
	rig_start();
	struct ibv_cq *cq = make_cq(16);
	struct ibv_mr *mr = make_mr(4 * KIB);
	struct ibv_qp *qp = make_qp(rc_shape(cq, 4, 4));
	CHECK(post_recv(qp, head_of(mr, 512)));

	struct endpoint remote = trade_endpoints(qp, 1 - rank);
	if (rank == 1)
		remote.psn = (uint16_t)remote.psn;
	connect_qp(qp, remote); /* CAUSE */
	barrier();

	if (rank == 0)
		CHECK(post_send(qp, head_of(mr, 512)));
	complete(cq, 1);
	barrier();
}
