// The server announces its port before it listens, and the client connects once in between.
// ranks: 2
// expect: connect-failed/no-listener 0
// seen: rank 1 gets REJECTED with status 8 and exits 1; rank 0 hangs in rdma_get_cm_event
#include "rig.h"

static void load_input(void)
{
	nap(2000);
}

int main(void)
{
	cm_start();
	barrier();
	if (rank == 0) {
		struct rdma_cm_id *listener = cm_bind();
		cm_announce(listener);
		load_input();
		CHECK(rdma_listen(listener, 4)); /* CAUSE */
		struct rdma_cm_id *id = cm_expect(RDMA_CM_EVENT_CONNECT_REQUEST);
		cm_make_qp(id);
		CHECK(rdma_accept(id, cm_parameters()));
	} else {
		CHECK(rdma_connect(cm_resolve(0), cm_parameters()));
	}
	cm_expect(RDMA_CM_EVENT_ESTABLISHED);
	barrier();
}
