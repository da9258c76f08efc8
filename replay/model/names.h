/* How the model's things are called in a sentence. */
#ifndef VS_REPLAY_MODEL_NAMES_H
#define VS_REPLAY_MODEL_NAMES_H

#include "replay/model/job.h"

struct vs_processes {
	VS_ARRAY(const struct vs_process *) all;
	bool is_unsettled;
};

/* Adds a process that is not NULL. vs_processes_settle() orders them by rank, and drops repeats. */
void vs_processes_add(struct vs_processes *set, const struct vs_process *process);
void vs_processes_settle(struct vs_processes *set);
/* It searches through all of a set that is not settled. */
bool vs_processes_has(const struct vs_processes *set, const struct vs_process *process);
void vs_processes_clear(struct vs_processes *set);
/* Declares an empty set, which is cleared at the end of its block. */
#define VS_LOCAL_SET(name) \
	__attribute__((cleanup(vs_processes_clear))) struct vs_processes name = { 0 }

/* "rank 3", "ranks 0, 1 and 4-7". It settles the set. */
const char *vs_ranks_name(struct vs_pool *pool, struct vs_processes *set);
/* Of a mark that is `in_call`. */
const char *vs_function_name(const struct vs_mark *mark);
/* The same, with " #2" for the second collective call of its group. */
const char *vs_call_name(struct vs_pool *pool, const struct vs_mark *mark);
/* "SIGSEGV". */
const char *vs_signal_name(struct vs_pool *pool, int signal);

#endif
