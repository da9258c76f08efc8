// The receiver takes a CQ event and never acknowledges it, so destroying the CQ blocks.
// ranks: 2
// expect: unacked-event/cq 1
// seen: no error; rank 0 exits 0, rank 1 hangs in ibv_destroy_cq
#include "rig.h"

int main(void)
{
	rig_start();
	struct ibv_comp_channel *channel = NEED(ibv_create_comp_channel(context));
	struct ibv_cq *cq = NEED(ibv_create_cq(context, 16, NULL, channel, 0));
	struct ibv_mr *mr = make_mr(4 * KIB);
	struct ibv_qp *qp = link_to(1 - rank, rc_shape(cq, 4, 4));
	if (rank == 1) {
		CHECK(post_recv(qp, head_of(mr, 128)));
		CHECK(ibv_req_notify_cq(cq, 0));
	}
	barrier();

	void *cq_context;
	if (rank == 0)
		CHECK(post_send(qp, head_of(mr, 128)));
	if (rank == 1)
		CHECK(ibv_get_cq_event(channel, &cq, &cq_context)); /* CAUSE */
	complete(cq, 1);
	barrier();

	CHECK(ibv_destroy_qp(qp));
	CHECK(ibv_destroy_cq(cq));
	CHECK(ibv_destroy_comp_channel(channel));
}
