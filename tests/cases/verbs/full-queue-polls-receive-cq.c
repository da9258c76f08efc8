// Out of send credits, an RPC layer polls its receive CQ to get some back, and tries again for
// ever.
// ranks: 4
// expect: missed-completion/wrong-cq 2
// seen: rank 2 spins for ever without posting; rank 3 waits for the rest of the burst
// on: soft
#include "rig.h"

enum { DEPTH = 8 };
static int credits = DEPTH;

static void call(struct ibv_qp *qp, struct ibv_mr *mr)
{
	struct ibv_wc wc;
	for (; credits == 0; nap(1))
		credits += ibv_poll_cq(qp->recv_cq, 1, &wc); /* CAUSE */
	credits--;
	CHECK(post_send(qp, head_of(mr, 128)));
}

int main(void)
{
	rig_start();
	struct ibv_mr *mr = make_mr(4 * KIB);
	struct ibv_qp_init_attr shape = rc_shape(make_cq(64), DEPTH, 32);
	shape.recv_cq = make_cq(64);
	struct ibv_qp *qp = link_to(rank ^ 1, shape);
	for (int i = 0; i < 32; i++)
		CHECK(post_recv(qp, head_of(mr, KIB)));
	barrier();

	for (int round = 0; round < 6; round++) {
		int burst = rank >= 2 && round == 5 ? 12 : 4;
		for (int i = 0; i < burst; i++) {
			if (rank % 2 == 0) {
				call(qp, mr);
			} else {
				complete(qp->recv_cq, 1);
				CHECK(post_recv(qp, head_of(mr, KIB)));
			}
		}
		complete(qp->send_cq, DEPTH - credits);
		credits = DEPTH;
	}
	barrier();
}
