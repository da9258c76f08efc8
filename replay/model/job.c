#include "replay/model/job.h"

#include "base/log.h"
#include "replay/model/hosts.h"
#include "replay/model/layer.h"
#include "replay/model/processes.h"
#include "replay/model/samples.h"
#include "replay/model/spawns.h"

#include <inttypes.h>
#include <sys/param.h>

/* Reports this soon after a capture began are answers to it. */
#define ANSWER_NS (3 * (int64_t)VS_SECOND)

/* Shorter absences could never excuse a stall, and are not worth remembering. */
#define NOTABLE_ABSENCE (100 * (int64_t)VS_MS)

static void add_layer(struct vs_job *job, const struct vs_layer *layer)
{
	VS_ASSERT(layer->number < VS_MAX_LAYERS && vs_layers[layer->number] == layer);
	job->layers[layer->number] = vs_alloc(1, layer->job_size);
	for (size_t id = layer->first_event; id <= layer->last_event; id++) {
		VS_ASSERT(!job->events_of[id].layer);
		job->events_of[id].layer = layer;
		job->events_of[id].is_report = layer->is_report && layer->is_report(id);
	}
}

struct vs_job *vs_job_new(void)
{
	struct vs_job *job = VS_NEW(struct vs_job);

	job->captured = -1;
	job->ended_from_outside = VS_NEVER;
	job->symbols = vs_symbols_new();
	job->events_of[VS_EV_stack].is_report = job->events_of[VS_EV_module].is_report = true;
	VS_EACH_LAYER(layer)
		add_layer(job, layer);
	return job;
}

void vs_job_free(struct vs_job *job)
{
	VS_EACH_LAYER(layer) {
		layer->clear_job(job);
		free(job->layers[layer->number]);
	}
	VS_EACH(process, job->processes)
		vs_process_free(*process);
	VS_EACH(host, job->hosts)
		vs_host_free(*host);
	free(job->hosts.at);
	vs_forget_spawns(job);
	vs_map_clear(&job->hosts_heard_of, free);
	vs_symbols_free(job->symbols);
	vs_map_clear(&job->by_pid, NULL);
	vs_map_clear(&job->by_rank, NULL);
	vs_map_clear(&job->hosts_by_name, NULL);
	free(job->processes.at);
	free(job);
}

struct vs_thread *vs_thread_of(struct vs_process *process, uint32_t tid)
{
	struct vs_thread *thread = process->recent_thread;

	if (!thread || thread->tid != tid)
		thread = process->recent_thread = vs_map_get(&process->threads, VS_KEY(tid));
	if (thread)
		return thread;
	thread = vs_map_ensure(&process->threads, VS_KEY(tid), sizeof(*thread));
	thread->tid = tid;
	VS_EACH_LAYER(layer)
		if (layer->thread_size)
			thread->layers[layer->number] = vs_alloc(1, layer->thread_size);
	return thread;
}

void vs_end_call(struct vs_thread *thread, int64_t time, bool failed)
{
	const struct vs_mark *call = vs_present_call(thread);
	struct vs_process *process;

	VS_ASSERT(call);
	process = call->process;
	if (thread->last_call.process && call->time - thread->returned >= NOTABLE_ABSENCE) {
		int64_t *longest = vs_map_ensure(&process->absences, VS_KEY(thread->last_call.site),
						 sizeof(*longest));

		*longest = MAX(*longest, call->time - thread->returned);
	}
	if (call->seq != process->runtime.init.seq)
		process->job->longest_call = MAX(process->job->longest_call, time - call->time);
	thread->last_call = *call;
	thread->returned = time;
	thread->last_failed = failed;
}

int64_t vs_longest_absence(const struct vs_mark *call)
{
	const int64_t *longest = vs_map_get(&call->process->absences, VS_KEY(call->site));

	return longest ? *longest : 0;
}

void vs_block(struct vs_thread *thread, const char *call, uint32_t object,
	      const struct vs_event *event)
{
	thread->blocked = thread->latest;
	thread->blocked_layer = thread->latest.process->job->events_of[event->id].layer;
	thread->blocked_in = call;
	thread->blocked_on = object;
}

struct vs_site vs_site_of(const struct vs_mark *mark)
{
	const struct vs_process *process = mark->process;
	struct vs_site site = { 0 };

	if (process)
		site = vs_code_site(process->code, process->job->symbols, mark->site);
	if (process && !site.line && mark->in_call)
		site = vs_code_site(process->code, process->job->symbols, mark->call_site);
	return site;
}

/* The longest that a run which goes on can be silent at `time`. */
static int64_t longest_silence(const struct vs_polling *polling, int64_t time)
{
	int64_t period =
		(polling->reported - polling->at.time) / (int64_t)((polling->count >> 1) + 1);

	return (time - polling->at.time) / (VS_POLL_REPORT_GROWTH - 2) + period +
	       3 * (int64_t)VS_POLL_REPORT_NS;
}

bool vs_polling_at(const struct vs_polling *polling, int64_t time)
{
	return polling->at.process && time - polling->reported <= longest_silence(polling, time);
}

/*
 * An answer to a capture only says that there has been some poll since the last report, perhaps
 * long ago. It must not revive a run that the thread has left.
 */
void vs_polling_report(struct vs_polling *polling, const struct vs_job *job, uint64_t count)
{
	bool is_answer = job->captured >= 0 && job->now - job->captured < ANSWER_NS;

	if (is_answer && !vs_polling_at(polling, job->captured))
		return;
	polling->reported = job->now;
	polling->count = count & VS_TIME_MASK;
}

void vs_continue_polling(struct vs_polling *polling, const struct vs_mark *at,
			 const struct vs_event *event, uint64_t since_ns, uint64_t count)
{
	int64_t since = vs_field_time(event, since_ns);

	if (!polling->at.process) {
		polling->at = *at;
		polling->at.time = polling->reported =
			since >= 0 && since < at->time ? since : at->time;
	}
	/* One run of empty polls may span several loops of the program. */
	polling->at.site = at->site ?: polling->at.site;
	vs_polling_report(polling, at->process->job, count);
}

static struct vs_mark mark_of(struct vs_process *process, const struct vs_thread *thread,
			      const struct vs_event *event)
{
	const struct vs_mark *call = vs_present_call(thread);
	struct vs_mark mark = { 0 };

	if (call && call->seq == event->as.head.call)
		mark = *call;
	mark.process = process;
	mark.time = event->time;
	mark.seq = event->as.head.seq;
	mark.site = vs_event_site(event);
	/* What is restated does not say in which call it first happened. */
	mark.is_nested = event->as.head.call || (event->first_seq && process->runtime.layer);
	return mark;
}

/* What every event touches; see replay/prefetch.h. */
static void touch(const struct vs_process *process, const struct vs_thread *thread,
		  const struct vs_layer *layer)
{
	VS_TOUCH(process->job->processes.at[process->number]);
	VS_TOUCH_MEMBERS(process, job, is_recorder);
	VS_TOUCH_MEMBERS(process, latest, intact_since);
	VS_TOUCH_MEMBERS(process, leaving, layers);
	VS_TOUCH(*thread);
	vs_touch(thread->call, sizeof(*thread->call));
	if (layer && layer->thread_size)
		vs_touch(thread->layers[layer->number], layer->thread_size);
}

static void apply_rank_event(struct vs_process *process, const struct vs_event *event)
{
	struct vs_thread *thread = vs_thread_of(process, event->as.head.tid);
	const struct vs_layer *layer = process->job->events_of[event->id].layer;
	struct vs_mark *at = &process->job->joined.at;

	if (vs_open_footprint)
		touch(process, thread, layer);
	*at = mark_of(process, thread, event);
	/* An alarm's handler ends the process from inside the call that blocks. */
	if (!process->job->events_of[event->id].is_report && event->id != VS_EV_process_exit) {
		thread->blocked.process = NULL;
		thread->latest = *at;
		thread->writer = event->as.head.writer;
	}
	if (layer) {
		layer->apply(thread, event, at);
	} else if (event->id == VS_EV_module) {
		vs_code_add_module(process->code, process->job->symbols, &event->as.module);
	} else if (event->id == VS_EV_stack) {
		vs_code_add_stack(process->code, &event->as.stack);
	} else if (event->id == VS_EV_uncaught_exception) {
		process->ending.raised = *at;
		free(process->ending.exception);
		process->ending.exception = vs_strdup(event->as.uncaught_exception.type);
	} else if (event->id == VS_EV_process_exit && !process->ending.said.process) {
		process->ending.said = *at;
		process->ending.words = event->as.process_exit;
		VS_TELL_LAYERS(notice, process, event);
	}
}

/* As what it was, though the thread may have done more since. */
static void apply_restated(struct vs_process *process, struct vs_event event)
{
	struct vs_thread *thread = vs_thread_of(process, event.as.head.tid);
	struct vs_thread before = *thread;
	struct vs_mark now = process->job->joined.at;

	event.as.head.seq = event.first_seq;
	event.time = MIN(event.first_time, event.time);
	process->job->joined.is_restated = true;
	apply_rank_event(process, &event);
	thread->blocked = before.blocked;
	thread->latest = before.latest;
	/* A request is restated by any thread, and says nothing of the one that started it. */
	if (!event.as.head.call)
		thread->writer = before.writer;
	process->job->joined.at.time = now.time;
}

static void check_limits(const struct vs_process *process)
{
	size_t objects = 0;

	VS_EACH_LAYER(layer)
		objects += layer->count_objects(process);
	if (objects > VS_MAX_OBJECTS)
		process->job->refusal = "a process has more than the limit of 16,777,216 objects";
}

/* What the threads of other writers are in goes on. */
static void note_gap(struct vs_process *process, const struct vs_event *event)
{
	VS_LOG("model", "pid %u at %" PRId64 " ns: %u events lost, %u not kept", process->pid,
	       event->time, event->lost, event->wrapped);
	process->lost += event->lost;
	process->wrapped += event->wrapped;
	VS_EACH_VALUE(struct vs_thread, thread, process->threads) {
		if (thread->writer != event->as.head.writer)
			continue;
		VS_TELL_LAYERS(clear_thread, thread);
		thread->blocked.process = thread->last_call.process = NULL;
	}
	if (event->is_old_gap)
		return;
	process->intact_since = VS_NEVER;
	VS_TELL_LAYERS(note_gap, process);
}

static bool restates_present_call(const struct vs_process *process, const struct vs_event *event)
{
	const struct vs_thread *thread = vs_map_get(&process->threads, VS_KEY(event->as.head.tid));

	return thread && vs_present_call(thread) && thread->call->seq == event->first_seq;
}

static bool has_returned_since(const struct vs_process *process, const struct vs_event *event)
{
	const struct vs_thread *thread = vs_map_get(&process->threads, VS_KEY(event->as.head.tid));

	return thread && thread->last_call.process &&
	       (thread->last_call.seq == event->first_seq ||
		thread->last_call.time > event->first_time);
}

static bool is_news(const struct vs_process *process, const struct vs_event *event)
{
	const struct vs_layer *layer = process->job->events_of[event->id].layer;

	return layer && layer->is_news && layer->is_news(process, event);
}

bool vs_is_repeat(const struct vs_job *job, const struct vs_event *event)
{
	const struct vs_process *process = job->processes.at[event->source];

	if (!event->may_repeat || event->lost || event->wrapped)
		return false;
	/* What began since the last gap and is not there has just been finished by another thread.
	 */
	if (event->id == VS_EV_restated || !vs_has_gaps(process) ||
	    event->first_time > process->intact_since)
		return true;
	if (event->first_seq == event->as.head.call)
		return restates_present_call(process, event) || has_returned_since(process, event);
	return !is_news(process, event);
}

/* A wait that began before its requests were restated learns only now what it waits for. */
static void apply_repeat(struct vs_process *process, const struct vs_event *event)
{
	if (vs_has_gaps(process) && restates_present_call(process, event) &&
	    is_news(process, event))
		apply_restated(process, *event);
}

void vs_job_apply(struct vs_job *job, const struct vs_event *event)
{
	struct vs_process *process = job->processes.at[event->source];
	bool is_repeat = event->may_repeat && vs_is_repeat(job, event);

	VS_ASSERT(event->id <= VS_EVENT_IDS);
	job->changes++;
	/* A marker may carry a gap, and is still no event of the job. */
	job->events += !is_repeat && !(event->may_repeat && event->id == VS_EV_restated);
	if (event->time > job->now)
		job->now = event->time;
	job->joined = (struct vs_joined){
		.at = { .process = process, .time = event->time, .seq = event->as.head.seq }
	};
	job->lost += event->lost;
	job->wrapped += event->wrapped;
	process->latest = job->joined.at;
	if (job->ignore_aftermath && event->time > job->ended_from_outside && !process->is_recorder)
		return;
	if (event->lost || event->wrapped)
		note_gap(process, event);
	/* Set-up events alone do not show that the traffic has resumed. */
	if (process->intact_since == VS_NEVER && !event->as.head.setup_seq)
		process->intact_since = event->time;
	if (process->is_recorder)
		vs_apply_recorder_event(process, event);
	else if (is_repeat)
		apply_repeat(process, event);
	else if (event->first_seq)
		apply_restated(process, *event);
	else if (event->id != VS_EV_restated)
		apply_rank_event(process, event);
	if (!(job->events % 4096))
		check_limits(process);
}

/* A rank that lives on after it has finalized such a runtime has not left for good. */
static void allow_for_restart(struct vs_process *process)
{
	const struct vs_end *end = &process->ending;
	int64_t left = end->said.process ? end->said.time : end->time;

	if (process->runtime.can_restart && process->runtime.finalized && left > process->job->now)
		process->runtime.finalize.process = NULL;
}

void vs_job_finish(struct vs_job *job, int64_t live_until)
{
	job->changes++;
	job->live = live_until >= 0 && job->ended_from_outside == VS_NEVER;
	if (job->ended_from_outside != VS_NEVER)
		job->now = job->ended_from_outside;
	else if (job->live)
		job->now = live_until;
	VS_LOG("model", "%" PRIu64 " events of %zu processes, judged at %" PRId64 " ns",
	       job->events, job->processes.len, job->now);
	vs_add_gone_ranks(job);
	VS_EACH(process, job->processes)
		allow_for_restart(*process);
	VS_TELL_LAYERS(finish, job);
}
