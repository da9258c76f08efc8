/* What the bundled MPI says about its own messages and connections. Other libraries say nothing. */
#ifndef VS_REPLAY_LAYERS_MPI_PROTOCOL_H
#define VS_REPLAY_LAYERS_MPI_PROTOCOL_H

#include "replay/layers/mpi/mpi.h"

struct vs_step_seen {
	struct vs_mark at;
	struct vs_ev_protocol event;
};

struct vs_rma_seen {
	struct vs_mark at;
	struct vs_ev_rma event;
};

/* One process's dealings with one peer. They are in its `links`, by the events' `peer`. */
struct vs_peer_link {
	struct vs_mark changed;
	struct vs_ev_peer_link latest; /* its queue counts what was added since, too */
	struct vs_step_seen stalled;   /* for want of credits */
	struct vs_step_seen granted;   /* a clear-to-send that it sent, and whose finish is due */
	/* Steps, by the message's number: its own requests to send, and the peer's unmatched ones.
	 */
	struct vs_map unanswered, unexpected;
	struct vs_map accesses; /* struct vs_rma_seen, by wr_id, until they are done */
	struct vs_rma_seen lock_wait;
};

void vs_protocol_apply(const struct vs_event *event, const struct vs_mark *at);
void vs_protocol_clear(struct vs_process *process);

struct vs_description vs_describe_step(struct vs_pool *pool, const struct vs_ev_protocol *step);
struct vs_description vs_describe_rma(struct vs_pool *pool, const struct vs_ev_rma *rma);
struct vs_description vs_describe_link(struct vs_pool *pool, const struct vs_ev_peer_link *link);
struct vs_description vs_describe_cache(struct vs_pool *pool, const struct vs_ev_cache *cache);

#endif
