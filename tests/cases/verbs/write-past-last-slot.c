// The writer counts slots from one, so its last write lands just past the end of the peer's region.
// ranks: 2
// expect: remote-access/out-of-range 1
// seen: rank 1 status 10 (REM_ACCESS_ERR); no async event; both exit 1
#include "rig.h"

enum { SLOTS = 8, SLOT = KIB };

int main(void)
{
	rig_start();
	struct ibv_cq *cq = make_cq(16);
	struct ibv_mr *mr = make_mr(SLOTS * SLOT);
	struct ibv_qp *qp = link_to(1 - rank, rc_shape(cq, 8, 1));

	if (rank == 0) {
		offer_region(0, mr);
	} else {
		struct region table = take_region(0, 0);
		for (int slot = 1; slot <= SLOTS; slot++) {
			struct region target = { table.addr + slot * SLOT, table.rkey };
			CHECK(post_write(qp, head_of(mr, SLOT), target)); /* CAUSE */
			complete(cq, 1);
		}
	}
	barrier();
}
