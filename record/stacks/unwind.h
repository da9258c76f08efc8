/* Unwinding a sample, by libdw. */
#ifndef VS_RECORD_STACKS_UNWIND_H
#define VS_RECORD_STACKS_UNWIND_H

#include "record/stacks/samples.h"

bool vs_prepare_unwinding(struct vs_target *target);
/* Fills in its frames, as far as its registers lead. */
void vs_unwind(struct vs_stack_sample *sample);

#endif
