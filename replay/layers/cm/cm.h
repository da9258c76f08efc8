/* The connection manager: who listens where, and each attempt to connect as both ends saw it. */
#ifndef VS_REPLAY_LAYERS_CM_CM_H
#define VS_REPLAY_LAYERS_CM_CM_H

#include "replay/layers/verbs/verbs.h"
#include "replay/model/describe.h"

/* Such as "192.0.2.1:7174" or "[fd00::1]:7174". */
struct vs_cm_address {
	char text[80];
};

struct vs_listener {
	struct vs_cm_address address;
	struct vs_mark bound, listening, closed;
};

enum vs_answer { VS_NO_ANSWER, VS_ACCEPTED, VS_REJECTED, VS_DISCARDED };

struct vs_attempt {
	struct vs_cm_address destination;
	bool is_resolving; /* it failed before it got as far as rdma_connect */

	/* The end that connects. */
	int64_t began; /* to resolve the address */
	struct vs_mark dialed;
	const char *call;
	struct vs_qp *qp; /* or NULL */
	struct vs_mark outcome, abandoned;
	const char *outcome_call;
	int type, status; /* `type` is the event, or -1 if a call failed with the errno `status` */
	bool established;
	const struct vs_thread *thread; /* that learnt the outcome */
	uint64_t work;			/* its work by then */

	/* The end that listens. */
	struct vs_mark requested, answered;
	enum vs_answer answer;
	struct vs_qp *passive_qp;
};

struct vs_cm {
	VS_ARRAY(struct vs_attempt *) attempts;
	VS_ARRAY(struct vs_listener *) listeners;
	struct vs_map unseen; /* attempts whose request has not been fetched, by their addresses */
};

static inline struct vs_cm *vs_cm(const struct vs_job *job)
{
	return job->layers[VS_LAYER_cm];
}

unsigned vs_endpoint_port(const struct vs_cm_address *endpoint);
/* Whether a request to `destination` is one for this address, on whichever port. */
bool vs_same_interface(const struct vs_cm_address *listener,
		       const struct vs_cm_address *destination);
/* Whether a synchronous rdma_connect that fails so has heard from the peer, or failed to. */
bool vs_is_peers_answer(int error);

struct vs_cm_process {
	struct vs_map ids;
	VS_ARRAY(struct vs_attempt *) attempts; /* those of the job's that it made */
};

static inline struct vs_cm_process *vs_cm_of(const struct vs_process *process)
{
	return process->layers[VS_LAYER_cm];
}

/* For the rest of the layer. */
struct vs_cm_thread {
	bool fetching; /* rdma_get_cm_event has just returned */
};

void vs_apply_cm_call(struct vs_thread *thread, const struct vs_ev_cm_call *call,
		      const struct vs_mark *at);
void vs_apply_cm_event(struct vs_thread *thread, const struct vs_ev_cm_event *event,
		       const struct vs_mark *at);

/* For the layer's table. */
struct vs_description vs_cm_describe(struct vs_pool *pool, const struct vs_job *job,
				     const struct vs_event *event);

#endif
