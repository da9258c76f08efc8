// Nothing goes wrong: one rank ignores its data and takes all of it into one buffer, and the
// other's slots overlap only where no message reaches. A read follows a write of the same buffer.
// ranks: 2
// expect: healthy
// seen: every completion succeeds; both exit 0
#include "rig.h"

enum { DEPTH = 8, STRIDE = 128 };

int main(void)
{
	rig_start();
	struct ibv_cq *cq = make_cq(32);
	struct ibv_mr *in = make_mr(4 * KIB), *out = make_mr(4 * KIB), *target = make_mr(4 * KIB);
	struct ibv_qp *qp = link_to(1 - rank, rc_shape(cq, DEPTH, DEPTH));

	for (int i = 0; i < DEPTH; i++) {
		struct ibv_sge sge = head_of(in, KIB);

		sge.addr += (size_t)rank * i * STRIDE;
		CHECK(post_recv(qp, sge));
	}
	offer_region(0, target);
	struct region remote = take_region(1 - rank, 0);
	for (int i = 0; i < DEPTH; i++)
		CHECK(post_send(qp, head_of(out, STRIDE)));
	complete(cq, 2 * DEPTH);

	CHECK(post_write(qp, head_of(out, KIB), remote));
	CHECK(post(qp, IBV_WR_RDMA_READ, head_of(out, KIB), remote, IBV_SEND_SIGNALED));
	complete(cq, 2);
	barrier();
}
