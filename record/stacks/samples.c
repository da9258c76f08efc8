#include "record/stacks/samples.h"

#include "base/clock.h"
#include "base/kernel.h"
#include "base/procfs.h"
#include "python/frames.h"
#include "record/stacks/stops.h"
#include "record/stacks/unwind.h"
#include "record/support.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The frames beyond change only once the thread returns that far. */
#define COPIED_STACK (32 * VS_KIB)
/* In a function's last steps, the registers that it saved lie below the stack pointer. */
#define RED_ZONE 128
#define PYTHON_FRAMES 64
#define PYTHON_TEXT (16 * VS_KIB)
#define STOP_WAIT_NS (2 * VS_SECOND)
/* A thread that has a core stops within this time. */
#define PROMPT_NS (VS_MS / 20)
/* Of the C library's struct of a thread. */
#define PTHREAD_WORDS 256

struct batch {
	struct vs_stack_sample *const *samples;
	size_t count;
	const struct vs_stack_rules *rules;
};

static int is_thread(const struct dirent *entry)
{
	return vs_pid_named(entry->d_name) != 0;
}

/* Before 3.11 Python knows a thread only by its pthread_t. Ours shows where that holds the id. */
static uint64_t place_of_id(void)
{
	const pid_t *own = (const pid_t *)pthread_self();
	pid_t id = vs_thread_id();
	uint64_t at = 0;

	while (at < PTHREAD_WORDS && own[at] != id)
		at++;
	return at * sizeof(*own);
}

static void match_python_thread(void *data, uint64_t thread, uint64_t pthread)
{
	struct vs_stack_sample *sample = data;
	pid_t id = (pid_t)vs_python_word(&sample->target->python, pthread, place_of_id());

	for (; sample->id; sample++)
		if (id && sample->inner_id == id && !sample->python_thread)
			sample->python_thread = thread;
}

size_t vs_list_threads(struct vs_target *target, struct vs_stack_sample **samples)
{
	struct dirent **names = NULL;
	struct vs_task task;
	char path[32];
	int count;

	snprintf(path, sizeof(path), "/proc/%d/task", target->pid);
	count = scandir(path, &names, is_thread, versionsort);
	*samples = count > 0 ? calloc((size_t)count + 1, sizeof(**samples)) : NULL;
	for (int i = 0; i < count; i++) {
		if (*samples) {
			(*samples)[i].target = target;
			(*samples)[i].id = vs_pid_named(names[i]->d_name);
			if (target->has_python && vs_read_task((*samples)[i].id, &task))
				(*samples)[i].inner_id = task.inner_id;
		}
		free(names[i]);
	}
	free(names);
	if (*samples && target->has_python)
		vs_each_python_thread(&target->python, match_python_thread, *samples);
	return *samples ? (size_t)count : 0;
}

void vs_clear_sample(struct vs_stack_sample *sample)
{
	free(sample->python);
	free(sample->saved);
	free(sample->stack);
	*sample = (struct vs_stack_sample){ sample->target, sample->id,
					    .python_thread = sample->python_thread };
}

size_t vs_read_sampled(const struct vs_stack_sample *sample, uint64_t address, void *to,
		       size_t size)
{
	uint64_t offset = address + RED_ZONE - sample->registers.values[VS_STACK_POINTER];

	if (offset > sample->stack_size || size > sample->stack_size - offset)
		return vs_read_target(sample->target, address, to, size);
	memcpy(to, sample->stack + offset, size);
	return size;
}

/* A thread may enter the handler at any time, so this follows each look at it. */
static void see_past_handler(struct vs_stack_sample *sample, const struct vs_stack_rules *rules)
{
	if (!rules->page || rules->page->held != sample->id)
		return;
	sample->state = (char)rules->page->held_state;
	sample->call.number = -1;
	sample->on_futex = sample->is_fragile = false;
	sample->in_handler = true;
}

static void read_state(struct vs_stack_sample *sample, const struct vs_stack_rules *rules)
{
	struct vs_proc_stat stat;
	char function[VS_KERNEL_FUNCTION_SIZE];

	if (vs_read_proc_stat(sample->id, &stat))
		return;
	sample->state = stat.state;
	if (vs_read_system_call(sample->id, &sample->call)) {
		sample->on_futex = sample->call.number == SYS_futex;
		sample->is_fragile = vs_is_fragile(sample->id, &sample->call);
	} else {
		sample->call = (struct vs_system_call){ .number = -1 };
		sample->on_futex = stat.state == 'S' &&
				   strstr(vs_read_kernel_function(sample->id, function), "futex");
	}
	see_past_handler(sample, rules);
}

static void copy_stacks(struct vs_stack_sample *sample)
{
	char python[PYTHON_TEXT] = "";

	sample->stack = malloc(COPIED_STACK);
	if (sample->stack)
		sample->stack_size = vs_read_target(
			sample->target, sample->registers.values[VS_STACK_POINTER] - RED_ZONE,
			sample->stack, COPIED_STACK);
	if (!sample->python_thread)
		return;
	vs_add_python_stack(&(struct vs_python_text){ python, sizeof(python), 0 },
			    &sample->target->python, sample->python_thread, PYTHON_FRAMES);
	sample->python = strdup(python);
}

/* Returns whether it need not be waited for any more. */
static bool copy_if_stopped(struct vs_stack_sample *sample, const struct vs_stack_rules *rules)
{
	long signal = vs_check_stop(sample->id);

	if (signal < 0)
		return signal != VS_NOT_STOPPED_YET;
	see_past_handler(sample, rules);
	if (vs_read_registers(sample->id, &sample->registers, &sample->pc))
		copy_stacks(sample);
	vs_resume_task(sample->id, &sample->last_call, signal);
	return true;
}

/* Its state was read before the stops of all others. */
static bool is_fragile_now(struct vs_stack_sample *sample)
{
	if (!vs_read_system_call(sample->id, &sample->last_call)) {
		sample->last_call.number = -1;
	} else if (!sample->in_handler && vs_is_fragile(sample->id, &sample->last_call)) {
		sample->call = sample->last_call;
		return true;
	}
	return sample->is_fragile;
}

static bool interrupt(struct vs_stack_sample *sample, const struct vs_stack_rules *rules)
{
	if (!sample->target->files || vs_now() >= rules->deadline || strchr("DZX", sample->state) ||
	    (is_fragile_now(sample) && rules->unnoticed))
		return false;
	if (vs_interrupt_task(sample->id))
		return true;
	sample->refusal = errno;
	return false;
}

/*
 * A thread stops only once it has a core. So on a crowded host the next is asked meanwhile, but
 * never while one that has stopped is kept waiting.
 */
static void *stop_and_copy(void *data)
{
	const struct batch *batch = data;
	struct vs_stack_sample **asked = calloc(batch->count, sizeof(struct vs_stack_sample *));
	uint64_t asked_ns = 0;
	size_t next = 0, count = 0;

	while (asked && (next < batch->count || (count && vs_now() - asked_ns < STOP_WAIT_NS))) {
		size_t before = count;

		for (size_t i = count; i--;)
			if (copy_if_stopped(asked[i], batch->rules))
				asked[i] = asked[--count];
		if (count < before || (count && vs_now() - asked_ns < PROMPT_NS))
			continue;
		if (next == batch->count) {
			vs_sleep(PROMPT_NS);
		} else if (interrupt(batch->samples[next++], batch->rules)) {
			asked[count++] = batch->samples[next - 1];
			asked_ns = vs_now();
		}
	}
	free(asked);
	return NULL;
}

/* /proc has two registers of a thread that sleeps, and those often lead far enough. */
static void copy_unstopped(struct vs_stack_sample *sample)
{
	sample->registers = (struct vs_registers){ 1U << VS_STACK_POINTER,
						   { [VS_STACK_POINTER] = sample->call.sp } };
	sample->pc = sample->call.pc;
	copy_stacks(sample);
}

void vs_take_samples(struct vs_stack_sample *const *samples, size_t count,
		     const struct vs_stack_rules *rules)
{
	struct batch batch = { samples, count, rules };
	pthread_t tracer;

	/* All states first: to stop one thread may make others wait for it. */
	for (size_t i = 0; i < count; i++)
		read_state(samples[i], rules);
	/* A thread that never stops cannot be detached, except by the end of its tracer. */
	if (count && !pthread_create(&tracer, NULL, stop_and_copy, &batch))
		pthread_join(tracer, NULL);
	for (size_t i = 0; i < count; i++) {
		if (!samples[i]->pc && samples[i]->call.pc && samples[i]->target->files)
			copy_unstopped(samples[i]);
		if (samples[i]->pc)
			vs_unwind(samples[i]);
	}
}
