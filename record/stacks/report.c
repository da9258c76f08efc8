#include "record/stacks/report.h"

#include "base/clock.h"
#include "record/lttng/scratch.h"
#include "record/lttng/tracing.h"

#include <fnmatch.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* What a mutex holds while others wait for it. */
#define CONTENDED 2

/* 0 unless the futex that it sleeps on is a mutex that another thread of its process has. */
static pid_t holder_of(const struct vs_stack_sample *sample)
{
	pthread_mutex_t mutex;
	char path[64];

	if (sample->call.number != SYS_futex || sample->call.arguments[2] != CONTENDED ||
	    vs_read_target(sample->target, sample->call.arguments[0], &mutex, sizeof(mutex)) !=
		    sizeof(mutex) ||
	    mutex.__data.__lock != CONTENDED)
		return 0;
	snprintf(path, sizeof(path), "/proc/%d/task/%d", sample->target->pid, mutex.__data.__owner);
	return access(path, F_OK) ? 0 : mutex.__data.__owner;
}

static bool awaits_critical_section(struct vs_stack_sample *sample)
{
	bool in_openmp = false;

	for (unsigned i = 0; i < sample->depth; i++) {
		enum vs_owner owner = vs_owner_at(sample->target, sample->frames[i]);
		const char *callee;

		in_openmp |= owner == VS_OWNER_OPENMP;
		if (owner == VS_OWNER_OPENMP || owner == VS_OWNER_SYSTEM)
			continue;
		callee = in_openmp ? vs_callee_at(sample->target, sample->frames[i])
					     ?: vs_symbol_at(sample->target, sample->frames[i - 1])
				   : NULL;
		return callee &&
		       !fnmatch("@(GOMP_critical*start|__kmpc_critical*)", callee, FNM_EXTMATCH);
	}
	return false;
}

void vs_emit_sample(struct vs_stack_sample *sample)
{
	char function[VS_KERNEL_FUNCTION_SIZE] = "";
	pid_t holder = holder_of(sample);

	for (unsigned i = 0; i < sample->depth; i++)
		vs_emit_module_at(sample->target, sample->frames[i]);
	VS_EMIT(thread_state, .pid = (uint32_t)sample->target->pid, .thread = (uint32_t)sample->id,
		.state = (uint8_t)sample->state, .on_futex = sample->on_futex,
		.frames = sample->frames, .frames_len = sample->depth, .python = sample->python,
		.sleeps_in = sample->depth ? "" : vs_read_kernel_function(sample->id, function),
		.lock = holder				  ? VS_LOCK_MUTEX
			: awaits_critical_section(sample) ? VS_LOCK_CRITICAL
							  : VS_NO_LOCK,
		.holder = (uint32_t)holder);
}

void vs_emit_threads(pid_t pid, const struct vs_stack_rules *rules)
{
	struct vs_target target = { .pid = pid };
	struct vs_stack_sample *samples, **each;
	size_t count;

	if (vs_now() < rules->deadline)
		vs_open_target(&target, pid);
	/* A rank in a pid namespace of its own gives a number that is another process's here. */
	if (rules->page && target.files && !vs_target_maps(&target, "/" VS_SCRATCH_PAGES "/")) {
		vs_close_target(&target);
		target.has_python = false;
	}
	count = vs_list_threads(&target, &samples);
	each = calloc(count + 1, sizeof(struct vs_stack_sample *));
	for (size_t i = 0; each && i < count; i++)
		each[i] = &samples[i];
	vs_take_samples(each, each ? count : 0, rules);
	for (size_t i = 0; i < count; i++) {
		if (samples[i].state)
			vs_emit_sample(&samples[i]);
		vs_clear_sample(&samples[i]);
	}
	free(each);
	free(samples);
	vs_close_target(&target);
}
