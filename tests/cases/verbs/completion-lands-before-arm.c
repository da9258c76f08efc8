// A message arrives between the empty poll and the arming of the CQ, and the receiver sleeps
// without polling again.
// ranks: 2
// expect: missed-completion/arm-race 1
// seen: no error; hang, rank 1 in ibv_get_cq_event
#include "rig.h"

int main(void)
{
	rig_start();
	struct ibv_comp_channel *channel = NEED(ibv_create_comp_channel(context));
	struct ibv_cq *cq = NEED(ibv_create_cq(context, 16, NULL, channel, 0));
	struct ibv_mr *mr = make_mr(4 * KIB);
	struct ibv_qp *qp = link_to(1 - rank, rc_shape(cq, 4, 4));

	// The two barriers hold the window open for the message.
	if (rank == 0) {
		barrier();
		CHECK(post_send(qp, head_of(mr, 128)));
		complete(cq, 1);
		barrier();
	} else {
		struct ibv_wc wc;
		CHECK(post_recv(qp, head_of(mr, 128)));
		int found = ibv_poll_cq(cq, 1, &wc);
		barrier();
		barrier();
		if (found == 0) {
			void *cq_context;
			CHECK(ibv_req_notify_cq(cq, 0));
			CHECK(ibv_get_cq_event(channel, &cq, &cq_context)); /* CAUSE */
			ibv_ack_cq_events(cq, 1);
			complete(cq, 1);
		}
	}
	barrier();
}
