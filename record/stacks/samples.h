/*
 * What a thread of another process is doing. It is stopped only while its registers, the top of its
 * stack and its Python frames are copied, and is unwound afterwards.
 */
#ifndef VS_RECORD_STACKS_SAMPLES_H
#define VS_RECORD_STACKS_SAMPLES_H

#include "journal/page.h"
#include "record/job/tasks.h"
#include "record/stacks/target.h"

#define VS_MAX_SAMPLED_FRAMES 128

/* By their numbers in DWARF. */
#ifdef __aarch64__
enum { VS_REGISTERS = 32, VS_STACK_POINTER = 31 };
#define VS_CALLEE_SAVED 0xbff80000U
#else
enum { VS_REGISTERS = 16, VS_STACK_POINTER = 7 };
#define VS_CALLEE_SAVED 0xf0c8U
#endif

struct vs_registers {
	uint32_t known; /* a bit for each */
	uint64_t values[VS_REGISTERS];
};

struct vs_stack_sample {
	struct vs_target *target;
	pid_t id;
	char state;
	bool on_futex;
	struct vs_system_call call; /* its number is -1 if that is not known */
	int refusal;		    /* the errno for which it could not be stopped, or 0 */
	char *python;		    /* its Python stack, or NULL */
	uint16_t depth;
	bool is_cut_short;			/* a frame had no rules to unwind it by */
	uint64_t frames[VS_MAX_SAMPLED_FRAMES]; /* as in events */
	struct vs_registers *saved;		/* of each frame */

	/* For the rest of the folder. */
	bool is_fragile, in_handler;
	struct vs_system_call last_call; /* as it was just before the stop */
	uint16_t exact_frames;
	pid_t inner_id;
	uint64_t python_thread, pc;
	struct vs_registers registers;
	char *stack; /* a copy, from just below its stack pointer on */
	size_t stack_size;
};

struct vs_stack_rules {
	uint64_t deadline; /* no thread is stopped after this */
	bool unnoticed;	   /* nor, if set, one whose system call would then fail with EINTR */
	/* Optional. The thread that it holds in our handler of SIGTERM is shown as before. */
	const struct vs_page *page;
};

/* A sample for each of its threads, with only `target` and `id`. Returns how many. */
size_t vs_list_threads(struct vs_target *target, struct vs_stack_sample **samples);
/* Fills them in. One whose thread has gone gets the `state` 0. */
void vs_take_samples(struct vs_stack_sample *const *samples, size_t count,
		     const struct vs_stack_rules *rules);
/* Leaves its `target` and `id`. */
void vs_clear_sample(struct vs_stack_sample *sample);

/* From the copy, and beyond that from the thread as it is now. */
size_t vs_read_sampled(const struct vs_stack_sample *sample, uint64_t address, void *to,
		       size_t size);

#endif
