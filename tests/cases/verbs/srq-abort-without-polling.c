// A QP on an SRQ is given an address that no port has; it goes to error and the program aborts
// without polling the CQ.
// ranks: 2
// expect: qp-misconnected/address 0
// seen: no LAST_WQE_REACHED; ibv_query_qp shows ERR on rank 0, which never polls; both exit 1
#include "rig.h"

// An out-of-date host table: an unassigned LID, and a GID from the documentation range.
static struct endpoint from_host_table(struct endpoint remote)
{
	remote.lid = 0xbffe;
	inet_pton(AF_INET6, "::ffff:192.0.2.200", remote.gid.raw);
	return remote;
}

// Not every device raises LAST_WQE_REACHED, so the QP's state is watched as well.
static void watch(struct ibv_qp *qp)
{
	CHECK(fcntl(context->async_fd, F_SETFL, O_NONBLOCK));
	for (bool broken = false;; nap(50)) {
		struct ibv_async_event event;
		struct ibv_qp_attr attr;
		struct ibv_qp_init_attr shape;
		if (ibv_get_async_event(context, &event) == 0)
			fail("fatal event %d (%s)", event.event_type,
			     ibv_event_type_str(event.event_type));
		if (broken)
			fail("fatal: QP in error state");
		CHECK(ibv_query_qp(qp, &attr, IBV_QP_STATE, &shape));
		broken = attr.qp_state == IBV_QPS_ERR;
	}
}

int main(void)
{
	rig_start();
	struct ibv_mr *mr = make_mr(4 * KIB);
	struct ibv_srq_init_attr srq_shape = { .attr = { .max_wr = 16, .max_sge = 1 } };
	struct ibv_qp_init_attr shape = rc_shape(make_cq(32), 8, 0);
	shape.srq = NEED(ibv_create_srq(pd, &srq_shape));
	struct ibv_qp *qp = make_qp(shape);
	for (int i = 0; i < 8; i++)
		CHECK(post_recv(qp, head_of(mr, 256)));

	struct endpoint remote = trade_endpoints(qp, 1 - rank);
	if (rank == 0)
		remote = from_host_table(remote);
	connect_qp(qp, remote); /* CAUSE */
	barrier();

	if (rank == 0) {
		CHECK(post_send(qp, head_of(mr, 256)));
		watch(qp);
	}
	barrier();
}
