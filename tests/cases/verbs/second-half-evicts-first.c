// The target deregisters the first half of its buffer while registering the second, before the
// first half is written.
// ranks: 3
// expect: remote-access/deregistered 0
// seen: rank 1 status 10 (REM_ACCESS_ERR); no async event on rank 0; all exit 1
#include "rig.h"

enum { HALF = 256 * KIB };

// A registration cache of one entry, with no count of users.
static struct ibv_mr *cached_mr(char *start)
{
	static struct ibv_mr *entry;
	if (entry)
		CHECK(ibv_dereg_mr(entry)); /* CAUSE */
	entry = NEED(ibv_reg_mr(pd, start, HALF, READ_WRITE));
	return entry;
}

int main(void)
{
	rig_start();
	struct ibv_cq *cq = make_cq(16);

	if (rank == 0) {
		char *buffer = map_pages(2 * HALF);
		for (int peer = 1; peer <= 2; peer++)
			link_to(peer, rc_shape(cq, 4, 4));
		for (int peer = 1; peer <= 2; peer++)
			offer_region(peer, cached_mr(buffer + (peer - 1) * HALF));
		barrier();
	} else {
		struct ibv_mr *mr = make_mr(HALF);
		struct ibv_qp *qp = link_to(0, rc_shape(cq, 4, 4));
		struct region half = take_region(0, rank);
		barrier();
		CHECK(post_write(qp, head_of(mr, HALF), half));
		complete(cq, 1);
	}
	barrier();
}
