#include "record/stacks/unwind.h"

#include "base/aarch64.h"

#include <signal.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

/* A part of a stack that libdw can unwind in one go, and where it begins. */
struct vs_stretch {
	struct vs_stack_sample *sample;
	struct vs_registers registers;
	uint64_t pc;
	bool is_due;
};

/* libdw leaves a return address signed. It does not say which word is one, but that lies in code.
 */
static Dwarf_Word plain(Dwfl *files, Dwarf_Word word)
{
	Dwarf_Word address = vs_without_signature(word);

	return address != word && dwfl_addrmodule(files, address) ? address : word;
}

static pid_t next_thread(Dwfl *files, void *data, void **thread)
{
	const struct vs_target *target = data;

	if (*thread)
		return 0;
	*thread = target->unwound;
	return target->unwound->sample->id;
}

static bool read_word(Dwfl *files, Dwarf_Addr address, Dwarf_Word *word, void *data)
{
	const struct vs_target *target = data;

	if (vs_read_sampled(target->unwound->sample, address, word, sizeof(*word)) != sizeof(*word))
		return false;
	*word = plain(files, *word);
	return true;
}

static bool set_registers(Dwfl_Thread *thread, void *data)
{
	const struct vs_stretch *stretch = data;

	for (int number = 0; number < VS_REGISTERS; number++) {
		Dwarf_Word value =
			plain(dwfl_thread_dwfl(thread), stretch->registers.values[number]);

		if (stretch->registers.known >> number & 1)
			dwfl_thread_state_registers(thread, number, 1, &value);
	}
#ifdef __x86_64__
	/* The rules for the PLT read it as a register. */
	dwfl_thread_state_registers(thread, VS_REGISTERS, 1, &stretch->pc);
#endif
	dwfl_thread_state_register_pc(thread, stretch->pc);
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

#ifdef __aarch64__
/*
 * A handler returns to two instructions of the kernel's, which have no rules to unwind them by. If
 * the latest frame is theirs, the next stretch begins with the registers that the signal has saved.
 */
static bool pass_signal(struct vs_stretch *stretch, uint64_t pc)
{
	static const uint32_t signal_return[] = { 0xd2801168 /* mov x8, #139 */, VS_SVC };
	struct vs_stack_sample *sample = stretch->sample;
	uint64_t context =
		sample->saved[sample->depth - 1].values[VS_STACK_POINTER] + sizeof(siginfo_t);
	uint64_t saved[VS_REGISTERS + 1]; /* and the program counter */
	uint32_t code[2];

	if (vs_read_target(sample->target, pc, code, sizeof(code)) != sizeof(code) ||
	    memcmp(code, signal_return, sizeof(code)) != 0 ||
	    vs_read_sampled(sample, context + offsetof(ucontext_t, uc_mcontext.regs), saved,
			    sizeof(saved)) != sizeof(saved))
		return false;
	*stretch =
		(struct vs_stretch){ sample, { .known = UINT32_MAX }, saved[VS_REGISTERS], true };
	memcpy(stretch->registers.values, saved, sizeof(stretch->registers.values));
	if (sample->in_handler && sample->exact_frames < 2) {
		sample->exact_frames = 2;
		sample->depth = 0;
	}
	return true;
}

static bool prepares_jump(uint32_t code)
{
	return (VS_IS(ADRP, code) && VS_RD(code) == VS_IP0) ||
	       (VS_IS(LDR, code) && VS_RN(code) == VS_IP0 && VS_RD(code) == VS_IP1) ||
	       (VS_IS(ADD, code) && VS_RN(code) == VS_IP0 && VS_RD(code) == VS_IP0) ||
	       code == VS_BTI_C || code == VS_AUTIA1716;
}

/* Whether nothing is left but to fetch an address into x16 or x17, and to go there. */
static bool is_in_stub(const struct vs_stretch *stretch)
{
	uint32_t code[6];
	ssize_t size = vs_read_target(stretch->sample->target, stretch->pc, code, sizeof(code));

	for (ssize_t i = 0; i < size / (ssize_t)sizeof(*code); i++) {
		if (VS_IS(BR, code[i]))
			return VS_RN(code[i]) == VS_IP0 || VS_RN(code[i]) == VS_IP1;
		if (!prepares_jump(code[i]))
			break;
	}
	return false;
}

static bool is_in_vdso(const struct vs_target *target, uint64_t address)
{
	const char *name = dwfl_module_info(dwfl_addrmodule(target->files, address), NULL, NULL,
					    NULL, NULL, NULL, NULL, NULL);

	return name && !strncmp(name, "[vdso", strlen("[vdso"));
}

/* A function that has made one keeps its return address just above the stack pointer. */
static bool has_made_frame(const struct vs_stretch *stretch, uint64_t link)
{
	uint64_t word, place = stretch->registers.values[VS_STACK_POINTER] + sizeof(word);

	return is_in_vdso(stretch->sample->target, link) ||
	       vs_read_sampled(stretch->sample, place, &word, sizeof(word)) != sizeof(word) ||
	       vs_without_signature(word) == link;
}

/*
 * The PLT and the vDSO have no rules either, and libdw would guess a wrong stack pointer for their
 * caller. The stretch begins at that caller instead; returns false if it cannot be found.
 */
static bool pass_leaf(struct vs_stretch *stretch)
{
	struct vs_stack_sample *sample = stretch->sample;
	uint64_t link = vs_without_signature(stretch->registers.values[VS_LINK_REGISTER]);
	bool in_vdso = is_in_vdso(sample->target, stretch->pc);

	if ((sample->in_handler && sample->exact_frames < 2) || !(in_vdso || is_in_stub(stretch)))
		return true;
	sample->saved[sample->depth] = stretch->registers;
	sample->saved[sample->depth].known &= VS_CALLEE_SAVED;
	sample->frames[sample->depth++] = stretch->pc;
	stretch->pc = link - 1;
	return stretch->registers.known >> VS_LINK_REGISTER & 1 &&
	       sample->depth < VS_MAX_SAMPLED_FRAMES && !(in_vdso && has_made_frame(stretch, link));
}
#else
#define pass_signal(stretch, pc) false
#define pass_leaf(stretch) true
#endif

static int add_frame(Dwfl_Frame *frame, void *argument)
{
	struct vs_stretch *stretch = argument;
	struct vs_stack_sample *sample = stretch->sample;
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
	return sample->depth == VS_MAX_SAMPLED_FRAMES || pass_signal(stretch, pc) ? DWARF_CB_ABORT
										  : DWARF_CB_OK;
}

void vs_unwind(struct vs_stack_sample *sample)
{
	struct vs_stretch stretch = { sample, sample->registers, sample->pc, true };

	sample->saved = malloc(VS_MAX_SAMPLED_FRAMES * sizeof(*sample->saved));
	sample->is_cut_short = !sample->saved;
	sample->target->unwound = &stretch;
	while (stretch.is_due && !sample->is_cut_short) {
		stretch.is_due = false;
		sample->is_cut_short = !pass_leaf(&stretch) ||
				       dwfl_getthread_frames(sample->target->files, sample->id,
							     add_frame, &stretch) < 0;
	}
	sample->target->unwound = NULL;
}
