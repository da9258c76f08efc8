/* Samples as events. */
#ifndef VS_RECORD_STACKS_REPORT_H
#define VS_RECORD_STACKS_REPORT_H

#include "record/stacks/samples.h"

/* Emits `thread_state`, after the `module` of each frame. */
void vs_emit_sample(struct vs_stack_sample *sample);
/* The same for each thread. With a `page` in the rules, only if that process maps it. */
void vs_emit_threads(pid_t pid, const struct vs_stack_rules *rules);

#endif
