// The ring bootstrap posts a receive for every rank up front into a receive queue of fixed size.
// ranks: 5
// expect: recv-queue-full/rq 0,1,2,3,4
// seen: ibv_post_recv returns ENOMEM on every rank; all exit 1
#include "rig.h"

enum { BOOT_RECEIVES = 3, RECORD = 64 };

static struct ibv_sge record_of(struct ibv_mr *table, int owner)
{
	struct ibv_sge sge = head_of(table, RECORD);
	sge.addr += (owner + world) % world * RECORD;
	return sge;
}

int main(void)
{
	rig_start();
	struct ibv_mr *table = make_mr(world * RECORD);
	struct ibv_cq *in = make_cq(64), *out = make_cq(64);
	struct ibv_qp *left = make_qp(rc_shape(in, 1, BOOT_RECEIVES)),
		      *right = make_qp(rc_shape(out, 4, 1));
	if (rank % 2)
		connect_qp(left, trade_endpoints(left, rank - 1));
	connect_qp(right, trade_endpoints(right, (rank + 1) % world));
	if (rank % 2 == 0)
		connect_qp(left, trade_endpoints(left, (rank + world - 1) % world));
	barrier();

	// A rank's own record comes back last, which closes the ring.
	for (int step = 1; step <= world; step++)
		CHECK(post_recv(left, record_of(table, rank - step))); /* CAUSE */
	barrier();

	for (int step = 0; step < world; step++) {
		CHECK(post_send(right, record_of(table, rank - step)));
		complete(out, 1);
		complete(in, 1);
	}
	barrier();
}
