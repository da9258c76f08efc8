#include "record/stacks/expressions.h"

#include <dwarf.h>

#define MAX_DEPTH 8

static bool get_operand(const Dwarf_Op *step, const struct vs_frame_values *frame, uint64_t *value)
{
	unsigned number = step->atom - DW_OP_breg0;

	if (number < VS_REGISTERS) {
		*value = frame->registers->values[number] + step->number;
		return frame->registers->known >> number & 1;
	}
	if (step->atom >= DW_OP_lit0 && step->atom <= DW_OP_lit31)
		*value = step->atom - DW_OP_lit0;
	else if (step->atom >= DW_OP_const1u && step->atom <= DW_OP_consts)
		*value = step->number;
	else if (step->atom == DW_OP_addr)
		*value = step->number + frame->bias;
	else if (step->atom == DW_OP_fbreg && frame->base)
		*value = frame->base + step->number;
	else
		return false;
	return true;
}

static bool apply_to_one(const Dwarf_Op *step, const struct vs_frame_values *frame, uint64_t *value)
{
	size_t size = step->atom == DW_OP_deref_size ? step->number : sizeof(*value);
	uint64_t address = *value;

	if (step->atom == DW_OP_plus_uconst) {
		*value += step->number;
		return true;
	}
	if ((step->atom != DW_OP_deref && step->atom != DW_OP_deref_size) || size > sizeof(*value))
		return false;
	*value = 0;
	return vs_read_sampled(frame->sample, address, value, size) == size;
}

static bool apply_to_two(uint8_t atom, uint64_t *left, uint64_t right)
{
	if (atom == DW_OP_plus)
		*left += right;
	else if (atom == DW_OP_minus)
		*left -= right;
	else if (atom == DW_OP_mul)
		*left *= right;
	else if (atom == DW_OP_and)
		*left &= right;
	else if (atom == DW_OP_shl && right < 64)
		*left <<= right;
	else if (atom == DW_OP_xor)
		*left ^= right;
	else
		return false;
	return true;
}

bool vs_evaluate(Dwarf_Attribute *expression, const struct vs_frame_values *frame, uint64_t *value)
{
	uint64_t values[MAX_DEPTH];
	size_t count, depth = 0;
	Dwarf_Op *steps;

	if (!expression || dwarf_getlocation(expression, &steps, &count))
		return false;
	for (const Dwarf_Op *step = steps; step < steps + count; step++) {
		if (depth < MAX_DEPTH && get_operand(step, frame, &values[depth]))
			depth++;
		else if (depth > 1 &&
			 apply_to_two(step->atom, &values[depth - 2], values[depth - 1]))
			depth--;
		else if (!depth || !apply_to_one(step, frame, &values[depth - 1]))
			return false;
	}
	*value = depth ? values[0] : 0;
	return depth == 1;
}
