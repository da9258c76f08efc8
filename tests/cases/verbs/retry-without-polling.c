// A cache transfer retries a refused list from its head and never polls in between, so the send
// queue stays full.
// ranks: 4
// expect: send-queue-full/unpolled 2
// seen: ibv_post_send returns ENOMEM seven times on rank 2; all exit 1
// on: soft
#include "rig.h"

enum { DEPTH = 32, BLOCKS = 12, TRIES = 7 };

static void push_layer(struct ibv_qp *qp, struct ibv_mr *mr, struct region cache)
{
	struct ibv_sge sge = head_of(mr, KIB);
	struct ibv_send_wr list[BLOCKS], *bad;
	for (int i = 0; i < BLOCKS; i++)
		list[i] =
			(struct ibv_send_wr){ .wr_id = next_wr_id++,
					      .next = i + 1 < BLOCKS ? &list[i + 1] : NULL,
					      .sg_list = &sge,
					      .num_sge = 1,
					      .opcode = IBV_WR_RDMA_WRITE,
					      .send_flags = i + 1 < BLOCKS ? 0 : IBV_SEND_SIGNALED,
					      .wr.rdma = { cache.addr + i * KIB, cache.rkey } };
	int result = 0;
	for (int try = 0; try < TRIES; try++, nap(10)) {
		result = ibv_post_send(qp, list, &bad); /* CAUSE */
		if (result == 0)
			return;
	}
	check(result, "ibv_post_send");
}

int main(void)
{
	rig_start();
	struct ibv_cq *cq = make_cq(64);
	struct ibv_mr *mr = make_mr(BLOCKS * KIB);
	struct ibv_qp *qp = link_to(rank ^ 1, rc_shape(cq, DEPTH, 1));

	if (rank % 2) {
		offer_region(0, mr);
	} else {
		struct region cache = take_region(rank + 1, 0);
		for (int request = 0; request < 10; request++) {
			int layers = rank == 2 && request == 8 ? 4 : 2;
			for (int layer = 0; layer < layers; layer++)
				push_layer(qp, mr, cache);
			complete(cq, layers);
		}
	}
	barrier();
}
