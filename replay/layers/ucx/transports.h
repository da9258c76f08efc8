/*
 * UCT: each process's interfaces, and its endpoints with the interfaces that they lead to. UCP's
 * part of the layer is the model of a messaging library.
 */
#ifndef VS_REPLAY_LAYERS_UCX_TRANSPORTS_H
#define VS_REPLAY_LAYERS_UCX_TRANSPORTS_H

#include "replay/layers/messaging/messaging.h"

struct vs_uct_interface {
	struct vs_process *process;
	uint32_t worker;
	char *transport, *device;
	/* Of active messages, which alone have arrivals; and of all posts. */
	uint64_t sent, arrivals, posts, bytes;
};

struct vs_uct_ep {
	struct vs_uct_interface *interface;
	uint64_t address, device;
	struct vs_uct_interface *far_end; /* once it is known; see vs_uct_far_end() */
};

/* What a post said. */
struct vs_uct_transfer {
	struct vs_mark at;
	enum vs_uct_function function;
	uint64_t bytes;
	const struct vs_uct_interface *interface, *far_end; /* either may be NULL */
	uint64_t missing;				    /* its process's events, by then */
};

struct vs_ucx_process {
	struct vs_messaging_process messaging;
	struct vs_map interfaces, eps;
	struct vs_map transfers; /* that will complete, by `op` */
};

struct vs_ucx_job {
	struct vs_messaging_job messaging;
	struct vs_map addresses; /* by address and device, and by address alone */
	uint64_t posts;
	struct vs_uct_transfer joined;
};

#define vs_ucx(process) ((struct vs_ucx_process *)(process)->layers[VS_LAYER_ucx])
#define vs_ucx_job(job) ((struct vs_ucx_job *)(job)->layers[VS_LAYER_ucx])

/* NULL for NULL, and if it is not in the trace. */
struct vs_uct_interface *vs_uct_far_end(struct vs_uct_ep *ep);

/* What the latest event was the post or the completion of; or NULL. It lasts until the next. */
const struct vs_uct_transfer *vs_joined_transfer(const struct vs_job *job,
						 const struct vs_event *event);

/* For the layer. */
void vs_uct_apply(const struct vs_event *event, const struct vs_mark *at);
struct vs_description vs_uct_describe(struct vs_pool *pool, const struct vs_job *job,
				      const struct vs_event *event);
void vs_uct_clear(struct vs_process *process);

#endif
