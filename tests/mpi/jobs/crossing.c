/*
 * Linked into a job on VERBSCOPE_MPI_CONNECT=cm, in which every rank dials every other. It holds
 * requests back, so that all pairs cross. For half of the pairs the higher rank gets its reject
 * before the winning request; for the rest the lower rank sees the losing request only once it is
 * connected. At the end each rank prints its QPs and its early rejects.
 */
#include "tests/mpi/jobs/job.h"

#include <dlfcn.h>
#include <rdma/rdma_cma.h>

#define MAX_RANKS 1024
#define REAL(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

static struct peer {
	struct rdma_cm_id *id;
	struct rdma_cm_event *held;
	bool was_dialled, was_rejected, is_established;
} peers[MAX_RANKS];

static int own_rank, qps, early_rejects;

/* The library's private data begins with the sender's rank and the receiver's. */
static const int *ranks_in(const struct rdma_conn_param *param)
{
	return param->private_data;
}

int rdma_connect(struct rdma_cm_id *id, struct rdma_conn_param *param)
{
	struct peer *peer = &peers[ranks_in(param)[1]];

	own_rank = ranks_in(param)[0];
	for (int i = 0; i < MAX_RANKS; i++)
		peers[i].id = peers[i].id == id ? NULL : peers[i].id;
	peer->id = id;
	peer->was_dialled = true;
	return REAL(rdma_connect)(id, param);
}

static bool may_pass(int rank)
{
	const struct peer *peer = &peers[rank];

	if ((rank + own_rank) % 2)
		return rank < own_rank ? peer->was_rejected : peer->was_dialled;
	return rank < own_rank ? peer->was_dialled : peer->is_established;
}

static void note_answer(const struct rdma_cm_event *event)
{
	for (int rank = 0; rank < MAX_RANKS; rank++) {
		if (peers[rank].id != event->id)
			continue;
		peers[rank].is_established |= event->event == RDMA_CM_EVENT_ESTABLISHED;
		peers[rank].was_rejected |= event->event == RDMA_CM_EVENT_REJECTED;
		early_rejects += event->event == RDMA_CM_EVENT_REJECTED;
		peers[rank].id = NULL;
	}
}

/* An earlier request has been given up by its sender. */
static void hold(struct rdma_cm_event *request, struct peer *peer)
{
	if (peer->held) {
		struct rdma_cm_id *stale = peer->held->id;

		rdma_ack_cm_event(peer->held);
		rdma_destroy_id(stale);
	}
	peer->held = request;
}

static struct peer *holder_of(const struct rdma_cm_id *id)
{
	for (struct peer *peer = peers; peer < peers + MAX_RANKS; peer++)
		if (peer->held && peer->held->id == id)
			return peer;
	return NULL;
}

/* Each release follows an event, and the library asks again after every event. */
int rdma_get_cm_event(struct rdma_event_channel *channel, struct rdma_cm_event **event)
{
	for (;;) {
		for (int rank = 0; rank < MAX_RANKS; rank++) {
			if (peers[rank].held && may_pass(rank)) {
				*event = peers[rank].held;
				peers[rank].held = NULL;
				return 0;
			}
		}
		if (REAL(rdma_get_cm_event)(channel, event))
			return -1;
		if ((*event)->event == RDMA_CM_EVENT_CONNECT_REQUEST) {
			hold(*event, &peers[ranks_in(&(*event)->param.conn)[0]]);
		} else if (holder_of((*event)->id)) {
			struct peer *peer = holder_of((*event)->id);

			rdma_ack_cm_event(*event);
			hold(NULL, peer);
		} else {
			note_answer(*event);
			return 0;
		}
	}
}

int rdma_create_qp(struct rdma_cm_id *id, struct ibv_pd *pd, struct ibv_qp_init_attr *attributes)
{
	int error = REAL(rdma_create_qp)(id, pd, attributes);

	qps += !error;
	return error;
}

void rdma_destroy_qp(struct rdma_cm_id *id)
{
	qps--;
	REAL(rdma_destroy_qp)(id);
}

int MPI_Finalize(void)
{
	printf("qps %d early-rejects %d\n", qps, early_rejects);
	return PMPI_Finalize();
}
