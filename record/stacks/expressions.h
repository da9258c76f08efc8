/* The value of a DWARF expression in a sampled frame. libdw decodes them, but evaluates none. */
#ifndef VS_RECORD_STACKS_EXPRESSIONS_H
#define VS_RECORD_STACKS_EXPRESSIONS_H

#include "record/stacks/samples.h"

struct vs_frame_values {
	const struct vs_stack_sample *sample;
	const struct vs_registers *registers;
	uint64_t base; /* or 0 */
	Dwarf_Addr bias;
};

/* False for NULL, and if it takes a step or a register that is not known. */
bool vs_evaluate(Dwarf_Attribute *expression, const struct vs_frame_values *frame, uint64_t *value);

#endif
