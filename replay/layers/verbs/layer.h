/* The parts of the `struct vs_layer` of verbs that lie in other files. */
#ifndef VS_REPLAY_LAYERS_VERBS_LAYER_H
#define VS_REPLAY_LAYERS_VERBS_LAYER_H

#include "replay/layers/verbs/verbs.h"

void vs_verbs_apply(struct vs_thread *thread, const struct vs_event *event, struct vs_mark *at);

struct vs_description vs_verbs_describe(struct vs_pool *pool, const struct vs_job *job,
					const struct vs_event *event);

void vs_verbs_find_waits(struct vs_waits *waits, const struct vs_process *process, int64_t time);
void vs_verbs_find_needs(struct vs_needs *needs, const struct vs_wait *wait);

void vs_touch_traffic(const struct vs_job *job, const struct vs_event *event);
void vs_verbs_order_event(const struct vs_job *job, const struct vs_event *event);
const struct vs_process *vs_verbs_awaited_sender(const struct vs_process *process,
						 const struct vs_event *event);

#endif
