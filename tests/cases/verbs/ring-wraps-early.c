// The receiver keeps eight receives posted, but masks the index of its ring with 3.
// ranks: 2
// expect: buffer-reused 1
// seen: every completion succeeds; both exit 0
#include "rig.h"

enum { DEPTH = 8, SLOT = 256 };

static struct ibv_sge slot_of(struct ibv_mr *ring, int index)
{
	return (struct ibv_sge){ (uintptr_t)ring->addr + (size_t)index * SLOT, SLOT, ring->lkey };
}

int main(void)
{
	rig_start();
	struct ibv_cq *cq = make_cq(16);
	struct ibv_mr *mr = make_mr(4 * KIB);
	struct ibv_qp *qp = link_to(1 - rank, rc_shape(cq, DEPTH, DEPTH));

	for (int i = 0; rank == 1 && i < DEPTH; i++)
		CHECK(post_recv(qp, slot_of(mr, i & 3))); /* CAUSE */
	barrier();
	for (int i = 0; rank == 0 && i < DEPTH; i++)
		CHECK(post_send(qp, slot_of(mr, i)));
	complete(cq, DEPTH);
	barrier();
}
