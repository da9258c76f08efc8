// A reconnect takes a QP straight to RESET with sends outstanding, which then never complete, and
// their batch is awaited for ever.
// ranks: 4
// expect: missed-completion/discarded 2
// seen: rank 2 polls for ever; the others wait at the barrier
// on: soft
#include "rig.h"

static void reconnect(struct ibv_qp *qp, struct endpoint remote)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_RESET };
	CHECK(ibv_modify_qp(qp, &attr, IBV_QP_STATE)); /* CAUSE */
	attr = (struct ibv_qp_attr){ .qp_state = IBV_QPS_INIT,
				     .port_num = PORT,
				     .qp_access_flags = READ_WRITE };
	CHECK(ibv_modify_qp(qp, &attr,
			    IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS));
	connect_qp(qp, remote);
}

int main(void)
{
	rig_start();
	struct ibv_cq *cq = make_cq(64);
	struct ibv_mr *mr = make_mr(16 * KIB);
	struct ibv_qp *qp = make_qp(rc_shape(cq, 16, 16));
	struct endpoint remote = trade_endpoints(qp, rank ^ 1);
	connect_qp(qp, remote);
	offer_region(0, mr);
	struct region target = take_region(rank ^ 1, 0);
	for (int batch = 0; rank % 2 == 0 && batch < 8; batch++) {
		for (int i = 0; i < 4; i++)
			CHECK(post_write(qp, head_of(mr, 4 * KIB), target));
		complete(cq, 4);
	}
	barrier();

	// Rank 3 restarts its endpoint, as the protocol allows; a failed slice would be recomputed.
	if (rank == 3) {
		CHECK(ibv_destroy_qp(qp));
		qp = make_qp(rc_shape(cq, 16, 16));
	}
	barrier();
	if (rank == 2)
		for (int i = 0; i < 4; i++)
			CHECK(post_write(qp, head_of(mr, 4 * KIB), target));
	if (rank >= 2) {
		struct endpoint mine = { qp->qp_num, first_psn(qp), port.lid, gid };
		publish("again", 0, &mine, sizeof mine);
		fetch(rank ^ 1, "again", 0, &remote, sizeof remote);
		if (rank == 2)
			reconnect(qp, remote);
		else
			connect_qp(qp, remote);
	}
	barrier();
	if (rank == 2)
		for (int slices = 0; slices < 4; slices++)
			next_completion(cq);
	barrier();
}
