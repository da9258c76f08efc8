// The receiver sizes its buffers for the payload alone, so the first full message with its header
// does not fit.
// ranks: 2
// expect: recv-buffer-too-small 1
// seen: rank 0 status 11 (REM_OP_ERR), rank 1 status 2 (LOC_QP_OP_ERR); no async event; both exit 1
#include "rig.h"

enum { HEADER = 32, MAX_PAYLOAD = 2 * KIB };

int main(void)
{
	rig_start();
	struct ibv_cq *cq = make_cq(16);
	struct ibv_mr *mr = make_mr(4 * KIB);
	struct ibv_qp *qp = link_to(1 - rank, rc_shape(cq, 8, 8));

	for (int payload = 256; payload <= MAX_PAYLOAD; payload *= 2) {
		if (rank == 1)
			CHECK(post_recv(qp, head_of(mr, MAX_PAYLOAD))); /* CAUSE */
		barrier();
		if (rank == 0)
			CHECK(post_send(qp, head_of(mr, HEADER + payload)));
		complete(cq, 1);
	}
	barrier();
}
