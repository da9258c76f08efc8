/*
 * The arguments of a sampled MPI call. Its registers have long been reused, but with -O2 -g the
 * compiler says of some how they can be had again. Nothing else is trusted.
 */
#ifndef VS_RECORD_STACKS_ARGUMENTS_H
#define VS_RECORD_STACKS_ARGUMENTS_H

#include "record/stacks/calls.h"

/* Sets `peer`, `tag`, `root` and `world`. */
void vs_recover_arguments(struct vs_ev_sampled_call *event, struct vs_stack_sample *sample,
			  const struct vs_found_call *call);
/* Before the targets are closed. */
void vs_forget_call_sites(void);

#endif
