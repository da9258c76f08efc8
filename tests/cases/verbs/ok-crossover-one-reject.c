// Nothing goes wrong: two ranks connect to each other at once, and the higher one rejects so that
// one link survives.
// ranks: 2
// expect: healthy
// seen: rank 0 gets REJECTED with status 28, then the other link carries data; both exit 0
#include "rig.h"

int main(void)
{
	cm_start();
	int peer = 1 - rank;
	struct rdma_cm_id *listener = cm_bind(), *link = NULL;
	CHECK(rdma_listen(listener, 4));
	cm_announce(listener);
	struct rdma_cm_id *outgoing = cm_resolve(peer);
	barrier();
	CHECK(rdma_connect(outgoing, cm_parameters()));

	for (bool loser_gone = false; !link || !loser_gone;) {
		struct rdma_cm_event event = cm_next();
		if (event.event == RDMA_CM_EVENT_ESTABLISHED) {
			link = event.id;
		} else if (event.event == RDMA_CM_EVENT_CONNECT_REQUEST && rank < peer) {
			cm_make_qp(event.id);
			CHECK(rdma_accept(event.id, cm_parameters()));
		} else if (event.event == RDMA_CM_EVENT_CONNECT_REQUEST) {
			CHECK(rdma_reject(event.id, NULL, 0));
			CHECK(rdma_destroy_id(event.id));
			loser_gone = true;
		} else if (event.event == RDMA_CM_EVENT_REJECTED && rank < peer) {
			printf("rank %d: own request rejected, status %d\n", rank, event.status);
			rdma_destroy_qp(outgoing);
			CHECK(rdma_destroy_id(outgoing));
			loser_gone = true;
		} else {
			fail("got %s, status %d", rdma_event_str(event.event), event.status);
		}
	}

	CHECK(post_recv(link->qp, head_of(make_mr(KIB), KIB)));
	barrier();
	CHECK(post_send(link->qp, head_of(make_mr(KIB), KIB)));
	complete(link->qp->send_cq, 2);
	barrier();
	if (rank < peer)
		CHECK(rdma_disconnect(link));
	cm_expect(RDMA_CM_EVENT_DISCONNECTED);
}
