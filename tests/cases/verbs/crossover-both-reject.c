// Two ranks connect to each other at once, and each rejects the other's request because its own is
// under way.
// ranks: 2
// expect: connect-crossover 0,1
// seen: both get REJECTED with status 28, then hang in rdma_get_cm_event
#include "rig.h"

int main(void)
{
	cm_start();
	struct rdma_cm_id *listener = cm_bind();
	CHECK(rdma_listen(listener, 4));
	cm_announce(listener);
	struct rdma_cm_id *outgoing = cm_resolve(1 - rank);
	barrier();
	CHECK(rdma_connect(outgoing, cm_parameters()));

	for (;;) {
		struct rdma_cm_event event = cm_next();
		if (event.event == RDMA_CM_EVENT_ESTABLISHED)
			break;
		if (event.event == RDMA_CM_EVENT_CONNECT_REQUEST) {
			CHECK(rdma_reject(event.id, NULL, 0)); /* CAUSE */
			CHECK(rdma_destroy_id(event.id));
		} else {
			fprintf(stderr, "rank %d: %s, status %d; waiting for the peer to connect\n",
				rank, rdma_event_str(event.event), event.status);
		}
	}
	barrier();
}
