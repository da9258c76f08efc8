/* A value for each process that has asked for one, found without a search. */
#ifndef VS_REPLAY_MODEL_PER_PROCESS_H
#define VS_REPLAY_MODEL_PER_PROCESS_H

#include "replay/model/job.h"

/* It starts out zeroed. */
struct vs_per_process {
	VS_ARRAY(void *) by_number;
	VS_ARRAY(void *) values; /* in the order of their making */
};

/* NULL if it has none. */
static inline void *vs_value_of(const struct vs_per_process *all, const struct vs_process *process)
{
	if (process->number >= all->by_number.len)
		return NULL;
	VS_TOUCH(all->by_number.at[process->number]);
	vs_touch(all->by_number.at[process->number], 1);
	return all->by_number.at[process->number];
}

/* Its value, which is `size` zeroed bytes if it had none. */
__attribute__((returns_nonnull)) void *
vs_ensure_value(struct vs_per_process *all, const struct vs_process *process, size_t size);
void vs_per_process_clear(struct vs_per_process *all, void (*release)(void *value));

#endif
