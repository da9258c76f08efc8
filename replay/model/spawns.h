/*
 * A launcher numbers the processes that a job spawns from 0 again. Here they get the next free
 * numbers, launch by launch in the order of their starts, so that no two ranks share one.
 */
#ifndef VS_REPLAY_MODEL_SPAWNS_H
#define VS_REPLAY_MODEL_SPAWNS_H

#include "replay/model/job.h"

/* For all processes that left events, oldest first; and then for each that left none. */
void vs_number_launches(struct vs_job *job, struct vs_process *const *processes, size_t count);
void vs_number_if_spawned(struct vs_process *process);
/* The first of `count` new ones. */
int vs_take_rank_numbers(struct vs_job *job, int count);
void vs_forget_spawns(struct vs_job *job);

#endif
