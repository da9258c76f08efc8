#include "record/stacks/series.h"

#include "base/clock.h"
#include "record/lttng/tracing.h"
#include "record/stacks/arguments.h"
#include "record/stacks/refusals.h"
#include "record/stacks/report.h"
#include "record/support.h"

#include <stdlib.h>
#include <string.h>

/* A wait counts as stuck after a second. */
#define SPAN_NS (1150 * VS_MS)
#define GAP_NS (190 * VS_MS)
#define LEAST_ROUNDS 3

struct thread {
	struct vs_stack_sample *taken; /* in this round */
	struct vs_stack_sample kept;   /* the latest in a call, or else the latest */
	struct vs_found_call call;     /* of that one */
	unsigned samples, in_call;
	bool has_changed;
};

struct process {
	struct vs_target target;
	struct vs_stack_sample *samples;
	struct thread *threads;
	size_t count;
};

/* Generated code cannot be unwound, but it is none of a library's. */
static bool may_hide_call(struct vs_stack_sample *sample)
{
	return !sample->depth || (sample->is_cut_short &&
				  vs_owner_at(sample->target, *sample->frames) != VS_OWNER_PROGRAM);
}

/* An optimized loop counts in one. That of a loop of polls may only count its polls. */
static bool registers_differ(const struct vs_registers *one, const struct vs_registers *other)
{
	for (unsigned i = 0; i < VS_REGISTERS; i++)
		if ((one->known & other->known) >> i & 1 && one->values[i] != other->values[i])
			return true;
	return false;
}

static void keep(struct thread *thread)
{
	struct vs_stack_sample *taken = thread->taken, former = thread->kept;
	struct vs_found_call call = vs_find_call(taken);
	bool polls_on = call.kind == VS_SAMPLED_POLL && thread->call.kind == VS_SAMPLED_POLL &&
			taken->frames[call.caller] != former.frames[thread->call.caller];

	thread->has_changed |= thread->in_call && strchr("ZX", taken->state);
	if (!*call.name && thread->in_call && may_hide_call(taken)) {
		vs_clear_sample(taken);
		return;
	}
	thread->samples += *call.name || !may_hide_call(taken);
	if (*call.name && thread->in_call && !polls_on)
		thread->has_changed |= call.digest != thread->call.digest ||
				       (call.caller && call.kind != VS_SAMPLED_POLL &&
					registers_differ(&taken->saved[call.caller],
							 &former.saved[thread->call.caller]));
	if (taken->state && (*call.name || !thread->in_call)) {
		thread->kept = *taken;
		thread->call = call;
		*taken = former;
	}
	thread->in_call += *call.name != '\0';
	vs_clear_sample(taken);
}

/* The others were asleep outside any call, as a library's own threads are for all their lives. */
static bool is_followed(const struct thread *thread)
{
	return !thread->kept.state || thread->in_call || thread->kept.state == 'R' ||
	       thread->kept.id == thread->kept.target->pid;
}

static void take_round(struct process *processes, size_t count, struct vs_stack_sample **batch,
		       const struct vs_stack_rules *rules)
{
	size_t size = 0;

	for (const struct process *process = processes; process < processes + count; process++)
		for (size_t i = 0; i < process->count; i++)
			if (is_followed(&process->threads[i]))
				batch[size++] = process->threads[i].taken;
	vs_take_samples(batch, size, rules);
	for (const struct process *process = processes; process < processes + count; process++)
		for (size_t i = 0; i < process->count; i++)
			if (is_followed(&process->threads[i]))
				keep(&process->threads[i]);
}

/* A loop of polls is now and then found between two of them. */
static void emit_call(struct thread *thread, uint64_t since_ns)
{
	const struct vs_found_call *call = &thread->call;
	unsigned needed =
		call->kind == VS_SAMPLED_POLL ? (thread->samples + 1) / 2 : thread->samples;
	struct vs_ev_sampled_call event = { .pid = (uint32_t)thread->kept.target->pid,
					    .thread = (uint32_t)thread->kept.id,
					    .name = call->name,
					    .kind = call->kind,
					    .since_ns = since_ns,
					    .moves = thread->has_changed ||
						     thread->in_call < needed };

	vs_recover_arguments(&event, &thread->kept, call);
	vs_emit(VS_EV_sampled_call, &event.head);
}

static void emit_process(const struct process *process, uint64_t since_ns)
{
	for (struct thread *thread = process->threads; thread < process->threads + process->count;
	     thread++) {
		if (!thread->kept.state)
			continue;
		vs_emit_sample(&thread->kept);
		if (thread->in_call)
			emit_call(thread, since_ns);
		if (thread->kept.id == process->target.pid && thread->kept.state != 'Z' &&
		    (thread->kept.refusal || !process->target.files))
			vs_emit_refusal(process->target.pid);
	}
}

static void open_process(struct process *process, pid_t pid)
{
	size_t count;

	vs_open_target(&process->target, pid);
	count = vs_list_threads(&process->target, &process->samples);
	process->threads = calloc(count + 1, sizeof(*process->threads));
	process->count = process->threads ? count : 0;
	for (size_t i = 0; i < process->count; i++)
		process->threads[i] =
			(struct thread){ &process->samples[i], .kept = process->samples[i] };
}

static void close_process(struct process *process)
{
	for (size_t i = 0; i < process->count; i++)
		vs_clear_sample(&process->threads[i].kept);
	free(process->threads);
	free(process->samples);
	vs_close_target(&process->target);
}

void vs_emit_series(const pid_t *pids, size_t count, uint64_t deadline, void (*tick)(void *data),
		    void *data)
{
	struct process *processes = calloc(count + 1, sizeof(*processes));
	struct vs_stack_rules rules = { .deadline = deadline, .unnoticed = true };
	struct vs_stack_sample **batch;
	uint64_t since_ns;
	size_t threads = 0;

	if (!processes)
		return;
	for (size_t i = 0; i < count; threads += processes[i++].count)
		open_process(&processes[i], pids[i]);
	batch = calloc(threads + 1, sizeof(struct vs_stack_sample *));
	since_ns = vs_now();
	for (int rounds = 1; batch; rounds++) {
		uint64_t began = vs_now();

		take_round(processes, count, batch, &rules);
		if (tick)
			tick(data);
		if ((rounds >= LEAST_ROUNDS && began - since_ns >= SPAN_NS) ||
		    vs_now() + GAP_NS >= deadline)
			break;
		vs_sleep(GAP_NS);
	}
	for (size_t i = 0; i < count; i++)
		emit_process(&processes[i], since_ns);
	vs_forget_call_sites();
	for (size_t i = 0; i < count; i++)
		close_process(&processes[i]);
	free(batch);
	free(processes);
}
