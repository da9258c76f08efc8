/* What we keep beside UCP's workers and endpoints. */
#ifndef VS_INTERPOSE_UCX_WORKERS_H
#define VS_INTERPOSE_UCX_WORKERS_H

#include "interpose/messaging/handles.h"
#include "interpose/messaging/queues.h"
#include "interpose/ucx/library.h"

struct vs_ucp_worker {
	struct vs_handle handle;
	struct vs_poll_queue queue; /* its `id` is the worker's */
	_Atomic bool listens;
};

struct vs_ucp_ep {
	struct vs_handle handle;
	_Atomic uint32_t id; /* 0 once it is closed */
	struct vs_ucp_worker *worker;
};

extern const char vs_ucp_worker_kind, vs_ucp_ep_kind;

/* These give NULL for one that is not recorded. */
static inline struct vs_ucp_worker *vs_ucp_worker_of(ucp_worker_h handle)
{
	struct vs_ucp_worker *worker = vs_handle_find(&vs_ucp_worker_kind, handle);

	return worker && VS_PEEK(worker->queue.id) ? worker : NULL;
}

static inline struct vs_ucp_ep *vs_ucp_ep_of(ucp_ep_h handle)
{
	struct vs_ucp_ep *ep = vs_handle_find(&vs_ucp_ep_kind, handle);

	return ep && VS_PEEK(ep->id) ? ep : NULL;
}

/* What this thread is in the middle of making, for the UCT objects that are made with it. */
struct vs_ucp_making {
	uint32_t worker, ep;
};
extern VS_THREAD_LOCAL struct vs_ucp_making vs_ucp_making;

/* Tells the interfaces that were opened for it which worker they have. In interfaces.c. */
void vs_adopt_interfaces(struct vs_ucp_worker *worker);

#endif
