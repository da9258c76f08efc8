/* What decides whether memory can be pinned, and whether it stays so across a fork. */
#ifndef VS_INTERPOSE_VERBS_PINNING_H
#define VS_INTERPOSE_VERBS_PINNING_H

#include "tracepoints/events.h"

/* Fills in the limits that a failed registration may have run into. */
void vs_describe_limits(struct vs_ev_mr_reg *event);
/* Sets vs_fork_safety, which cannot change once memory has been registered. */
void vs_learn_fork_safety(void);

#endif
