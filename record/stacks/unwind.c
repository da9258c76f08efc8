#include "record/stacks/unwind.h"

#include <stdlib.h>

static pid_t next_thread(Dwfl *files, void *data, void **thread)
{
	const struct vs_target *target = data;

	if (*thread)
		return 0;
	*thread = target->unwound;
	return target->unwound->id;
}

static bool read_word(Dwfl *files, Dwarf_Addr address, Dwarf_Word *word, void *data)
{
	const struct vs_target *target = data;

	return vs_read_sampled(target->unwound, address, word, sizeof(*word)) == sizeof(*word);
}

static bool set_registers(Dwfl_Thread *thread, void *data)
{
	const struct vs_stack_sample *sample = data;

	for (int number = 0; number < VS_REGISTERS; number++)
		if (sample->registers.known >> number & 1)
			dwfl_thread_state_registers(thread, number, 1,
						    &sample->registers.values[number]);
#ifdef __x86_64__
	/* The rules for the PLT read it as a register. */
	dwfl_thread_state_registers(thread, VS_REGISTERS, 1, &sample->pc);
#endif
	dwfl_thread_state_register_pc(thread, sample->pc);
	return true;
}

bool vs_prepare_unwinding(struct vs_target *target)
{
	static const Dwfl_Thread_Callbacks callbacks = { .next_thread = next_thread,
							 .memory_read = read_word,
							 .set_initial_registers = set_registers };

	return dwfl_attach_state(target->files, NULL, target->pid, &callbacks, target);
}

static void save_registers(struct vs_registers *saved, Dwfl_Frame *frame)
{
	saved->known = 0;
	for (unsigned number = 0; number < VS_REGISTERS; number++)
		if (VS_CALLEE_SAVED >> number & 1 &&
		    !dwfl_frame_reg(frame, number, &saved->values[number]))
			saved->known |= 1U << number;
}

static int add_frame(Dwfl_Frame *frame, void *argument)
{
	struct vs_stack_sample *sample = argument;
	bool exact;
	Dwarf_Addr pc;

	if (!dwfl_frame_pc(frame, &pc, &exact) || !pc)
		return DWARF_CB_ABORT;
	/* The handler's own frames end with the kernel's, and that and the next are exact. */
	if (sample->in_handler && exact && sample->depth && ++sample->exact_frames == 2)
		sample->depth = 0;
	save_registers(&sample->saved[sample->depth], frame);
	/* A return address may already belong to the next line. */
	sample->frames[sample->depth++] = exact ? pc : pc - 1;
	return sample->depth < VS_MAX_SAMPLED_FRAMES ? DWARF_CB_OK : DWARF_CB_ABORT;
}

void vs_unwind(struct vs_stack_sample *sample)
{
	sample->saved = malloc(VS_MAX_SAMPLED_FRAMES * sizeof(*sample->saved));
	sample->target->unwound = sample;
	sample->is_cut_short =
		!sample->saved ||
		dwfl_getthread_frames(sample->target->files, sample->id, add_frame, sample) < 0;
}
