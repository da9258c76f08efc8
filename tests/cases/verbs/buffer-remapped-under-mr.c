// The sender unmaps a registered buffer, maps the same address again and keeps the old MR, so old
// data is sent.
// ranks: 2
// expect: stale-registration/unmapped 0
// seen: every completion succeeds; rank 1 gets the data of round 1 in round 2; both exit 1
#include "rig.h"

enum { SIZE = 16 * KIB };

static void renew(void *buffer)
{
	int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;
	CHECK(munmap(buffer, SIZE)); /* CAUSE */
	if (mmap(buffer, SIZE, PROT_READ | PROT_WRITE, flags, -1, 0) != buffer)
		fail("mmap failed");
}

int main(void)
{
	rig_start();
	struct ibv_cq *cq = make_cq(16);
	struct ibv_mr *mr = make_mr(SIZE);
	struct ibv_qp *qp = link_to(1 - rank, rc_shape(cq, 4, 4));
	char *buffer = mr->addr;

	for (int round = 1; round <= 2; round++) {
		if (rank == 1)
			CHECK(post_recv(qp, head_of(mr, SIZE)));
		barrier();
		if (rank == 0) {
			if (round > 1)
				renew(buffer);
			memset(buffer, round, SIZE);
			CHECK(post_send(qp, head_of(mr, SIZE)));
		}
		complete(cq, 1);
		if (rank == 1 && buffer[0] != round)
			fail("round %d holds the data of round %d", round, buffer[0]);
	}
	barrier();
}
