/*
 * Finds pairs of cause and effect on different hosts, to set their clocks by. The halves of a pair
 * are known by their numbers, so they may come in any order.
 */
#ifndef VS_REPLAY_MODEL_ORDER_H
#define VS_REPLAY_MODEL_ORDER_H

#include "replay/model/job.h"

/* Set the job's `order` to one before its first event. Afterwards, free() the `halves`. */
struct vs_order {
	struct vs_clocks *clocks;
	struct vs_map halves;
};

enum vs_role { VS_IS_CAUSE, VS_IS_EFFECT };

/* The low byte of the key's first part is the layer's number, and its last part counts up. */
void vs_add_half(struct vs_key key, enum vs_role role, const struct vs_process *process,
		 int64_t time);
/* Also where the other has not shown itself yet. */
bool vs_may_be_apart(const struct vs_process *process, const struct vs_process *other);
void vs_order_heartbeat(const struct vs_ev_host_heard *heard, const struct vs_mark *at);

/* The process whose send this event receives, if the job has not been shown that send; or NULL. */
const struct vs_process *vs_awaited_sender(const struct vs_job *job, const struct vs_event *event);

#endif
