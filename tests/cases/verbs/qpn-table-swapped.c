// The root reads its peers' QP numbers from the table in reverse order, so its broadcast is never
// acknowledged.
// ranks: 3
// expect: qp-misconnected/qpn 0
// seen: rank 0 status 12 (RETRY_EXC_ERR), exit 1; ranks 1 and 2 hang polling
#include "rig.h"

int main(void)
{
	rig_start();
	struct ibv_cq *cq = make_cq(16);
	struct ibv_mr *mr = make_mr(4 * KIB);

	if (rank == 0) {
		struct ibv_qp *qp[world];
		struct endpoint table[world];
		for (int peer = 1; peer < world; peer++) {
			qp[peer] = make_qp(rc_shape(cq, 4, 4));
			table[peer] = trade_endpoints(qp[peer], peer);
		}
		for (int peer = 1; peer < world; peer++) {
			struct endpoint remote = table[peer];
			remote.qpn = table[world - peer].qpn;
			connect_qp(qp[peer], remote); /* CAUSE */
		}
		barrier();
		for (int peer = 1; peer < world; peer++)
			CHECK(post_send(qp[peer], head_of(mr, 4)));
		complete(cq, world - 1);
	} else {
		struct ibv_qp *qp = make_qp(rc_shape(cq, 4, 4));
		CHECK(post_recv(qp, head_of(mr, 4)));
		connect_qp(qp, trade_endpoints(qp, 0));
		barrier();
		complete(cq, 1);
	}
	barrier();
}
