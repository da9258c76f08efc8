// Nothing goes wrong: the writer posts until the send queue is full, polls, and resumes at the
// refused request.
// ranks: 2
// expect: healthy
// seen: ibv_post_send returns ENOMEM 14 times; all writes succeed; both exit 0
#include "rig.h"

enum { DEPTH = 7, WRITES = 100 };

int main(void)
{
	rig_start();
	struct ibv_cq *cq = make_cq(2 * WRITES);
	struct ibv_mr *mr = make_mr(4 * KIB);
	struct ibv_qp *qp = link_to(1 - rank, rc_shape(cq, DEPTH, 1));

	if (rank == 1) {
		offer_region(0, mr);
	} else {
		struct region target = take_region(1, 0);
		struct ibv_sge sge = head_of(mr, KIB);
		struct ibv_send_wr list[WRITES], *next = list;
		for (int i = 0; i < WRITES; i++)
			list[i] =
				(struct ibv_send_wr){ .wr_id = i,
						      .next = i + 1 < WRITES ? &list[i + 1] : NULL,
						      .sg_list = &sge,
						      .num_sge = 1,
						      .opcode = IBV_WR_RDMA_WRITE,
						      .send_flags = IBV_SEND_SIGNALED,
						      .wr.rdma = { target.addr, target.rkey } };

		int done = 0, refusals = 0, result;
		while (abs(result = ibv_post_send(qp, next, &next)) == ENOMEM) {
			refusals++;
			complete(cq, next - list - done);
			done = next - list;
		}
		check(result, "ibv_post_send");
		complete(cq, WRITES - done);
		printf("rank 0: send queue was full %d times\n", refusals);
	}
	barrier();
}
