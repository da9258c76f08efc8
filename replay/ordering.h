/*
 * Finds pairs of cause and effect on different hosts, to set their clocks by. The halves of a pair
 * are known by their numbers, so they may come in any order.
 */
#ifndef VS_REPLAY_ORDERING_H
#define VS_REPLAY_ORDERING_H

#include "replay/clock/clocks.h"
#include "replay/model/job.h"

struct vs_causes {
	struct vs_job *job;
	struct vs_clocks *clocks;
	struct vs_map halves;
};

/* Watches the job. Call vs_seek_causes() after each event that has been applied to it. */
void vs_open_causes(struct vs_causes *causes, struct vs_job *job, struct vs_clocks *clocks);
void vs_seek_causes(struct vs_causes *causes, const struct vs_event *event);
void vs_close_causes(struct vs_causes *causes);

/*
 * The process whose send this event receives, if the job has not been shown that send; else NULL.
 */
const struct vs_process *vs_awaited_sender(const struct vs_job *job, const struct vs_event *event);

#endif
