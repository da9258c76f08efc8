// The writer signals less often than its send queue is deep, so a full queue holds nothing that
// could complete.
// ranks: 2
// expect: send-queue-full/unsignaled 0
// seen: ibv_post_send returns ENOMEM on rank 0 and no completion follows; both exit 1
#include "rig.h"

enum { DEPTH = 7, PERIOD = 32, WRITES = 64 };

static void make_room(struct ibv_cq *cq)
{
	struct ibv_wc wc;
	for (int tries = 0; ibv_poll_cq(cq, 1, &wc) == 0; tries++, nap(1))
		if (tries == 300)
			fail("ibv_post_send: %s, and nothing completes", strerror(ENOMEM));
}

int main(void)
{
	rig_start();
	struct ibv_cq *cq = make_cq(16);
	struct ibv_mr *mr = make_mr(4 * KIB);
	struct ibv_qp *qp = link_to(1 - rank, rc_shape(cq, DEPTH, 1));

	if (rank == 1) {
		offer_region(0, mr);
	} else {
		struct region target = take_region(1, 0);
		struct ibv_sge sge = head_of(mr, KIB);
		struct ibv_send_wr list[WRITES], *next = list;
		for (int i = 0; i < WRITES; i++) {
			list[i] =
				(struct ibv_send_wr){ .wr_id = i,
						      .next = i + 1 < WRITES ? &list[i + 1] : NULL,
						      .sg_list = &sge,
						      .num_sge = 1,
						      .opcode = IBV_WR_RDMA_WRITE,
						      .wr.rdma = { target.addr, target.rkey } };
			if ((i + 1) % PERIOD == 0)
				list[i].send_flags = IBV_SEND_SIGNALED;
		}
		int result;
		while (abs(result = ibv_post_send(qp, next, &next)) == ENOMEM)
			make_room(cq); /* CAUSE */
		check(result, "ibv_post_send");
	}
	barrier();
}
