#include "replay/model/processes.h"

#include "replay/model/hosts.h"
#include "replay/model/layer.h"
#include "replay/model/order.h"
#include "replay/model/samples.h"
#include "replay/model/spawns.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <utlist.h>

/* Containers on one host may each have their own pids, and then have a part each. */
static struct vs_key pid_key(const struct vs_host *part, const char *host, uint32_t pid)
{
	return VS_KEY((uintptr_t)part, vs_digest(host, strlen(host)), pid);
}

static void list_by_pid(struct vs_process *process)
{
	vs_map_put(&process->job->by_pid, pid_key(process->part, process->host, process->pid),
		   process);
}

struct vs_process *vs_process_on(const struct vs_job *job, const struct vs_host *part, uint32_t pid)
{
	return vs_map_get(&job->by_pid, pid_key(part, part->name, pid));
}

struct vs_process *vs_process_by_pid(const struct vs_process *near, uint32_t pid)
{
	return vs_map_get(&near->job->by_pid, pid_key(near->part, near->host, pid));
}

bool vs_same_launch(const struct vs_process *a, const struct vs_process *b)
{
	if (strcmp(a->job_name, b->job_name) != 0 || a->launch_size != b->launch_size ||
	    a->first_rank != b->first_rank)
		return false;
	return a->launcher == b->launcher || strcmp(a->host, b->host) != 0;
}

struct vs_process *vs_next_rank(const struct vs_job *job, const struct vs_process *after)
{
	for (size_t i = after ? after->number + 1 : 0; i < job->processes.len; i++)
		if (job->processes.at[i]->is_rank)
			return job->processes.at[i];
	return NULL;
}

int vs_count_ranks(const struct vs_job *job)
{
	struct vs_map seen = { 0 };
	int count;

	VS_EACH_RANK(process, job)
		if (!process->untraced)
			vs_map_put(&seen, VS_KEY(process->rank), process);
	count = (int)vs_map_count(&seen);
	vs_map_clear(&seen, NULL);
	return count;
}

struct vs_process *vs_rank_numbered(const struct vs_job *job, int number)
{
	VS_EACH_NUMBERED_RANK(process, job, number)
		if (process->is_rank)
			return process;
	return NULL;
}

static void renumber(struct vs_process *process, int rank)
{
	struct vs_map *by_rank = &process->job->by_rank;

	if (process->rank >= 0) {
		struct vs_process *first = vs_map_take(by_rank, VS_KEY(process->rank));

		LL_DELETE2(first, process, same_rank);
		if (first)
			vs_map_put(by_rank, VS_KEY(process->rank), first);
	}
	process->same_rank = rank < 0 ? NULL : vs_map_put(by_rank, VS_KEY(rank), process);
}

void vs_set_rank(struct vs_process *process, int rank)
{
	if (process->job && rank != process->rank)
		renumber(process, rank);
	process->rank = rank;
	if (process->is_recorder)
		snprintf(process->name, sizeof(process->name), "recorder");
	else if (rank < 0)
		snprintf(process->name, sizeof(process->name), "pid %u", process->pid);
	else
		snprintf(process->name, sizeof(process->name), "rank %d", rank);
}

static struct vs_process *add_process(struct vs_job *job, const struct vs_ev_process_start *start,
				      int64_t time)
{
	struct vs_process *process = VS_NEW(struct vs_process);

	*process = (struct vs_process){
		.job = job,
		.number = job->processes.len,
		.forked = start->forked,
		.rank = -1,
		.launch_rank = start->rank,
		.launch_size = start->ranks,
		.is_spawned = start->spawned,
		.host = vs_strdup(start->host),
		.program = vs_strdup(start->program),
		.job_name = vs_strdup(start->job),
		.pid = start->pid,
		.parent = start->parent,
		.launcher = start->launcher,
		.memlock = start->memlock,
		.started = start->started,
		.latest = { .process = process, .time = time },
		.ending = { .time = VS_NEVER, .status = -1 },
		.code = vs_code_new(),
	};
	vs_set_rank(process, start->rank < 0 ? -1 : start->rank);
	VS_EACH_LAYER(layer)
		process->layers[layer->number] = vs_alloc(1, layer->process_size);
	VS_PUSH(job->processes, process);
	return process;
}

void vs_job_add_source(struct vs_job *job, const struct vs_event *first)
{
	struct vs_ev_process_start start = { .rank = -1, .ranks = -1 };
	struct vs_process *process;

	if (first->id == VS_EV_process_start)
		start = first->as.process_start;
	if (first->id == VS_EV_record_start)
		start.host = first->as.record_start.host;
	process = add_process(job, &start, first->time);
	process->is_recorder = first->id == VS_EV_record_start;
	vs_set_rank(process, process->rank);
	VS_TELL_LAYERS(notice, process, first);
}

static int by_start(const void *a, const void *b)
{
	const struct vs_process *p = *(struct vs_process *const *)a;
	const struct vs_process *q = *(struct vs_process *const *)b;

	if (p->started != q->started)
		return VS_COMPARE(p->started, q->started);
	return p->pid != q->pid ? VS_COMPARE(p->pid, q->pid)
				: VS_COMPARE(p->latest.time, q->latest.time);
}

static bool is_same_process(const struct vs_process *a, const struct vs_process *b)
{
	return a && a->pid && a->pid == b->pid && a->started == b->started && a->part == b->part &&
	       !strcmp(a->host, b->host);
}

void vs_job_begin(struct vs_job *job)
{
	VS_ARRAY(struct vs_process *) order = { 0 };
	struct vs_process *before = NULL;
	bool launched = false;
	int next_rank = 0;

	VS_EACH(process, job->processes) {
		launched |= (*process)->rank >= 0;
		if (!(*process)->is_recorder)
			VS_PUSH(order, *process);
	}
	VS_SORT(order, by_start);
	vs_number_launches(job, order.at, order.len);
	VS_EACH(each, order) {
		struct vs_process *process = *each;
		bool after_exec = before && is_same_process(before, process);

		if (after_exec)
			before->is_rank = false;
		if (!launched)
			vs_set_rank(process, after_exec ? before->rank : next_rank++);
		process->is_rank = process->rank >= 0 && !(launched && process->forked);
		list_by_pid(process);
		before = process;
	}
	/* A worker forked by a process that never communicates is that rank. */
	VS_EACH(each, order) {
		struct vs_process *child = *each;

		child->is_rank |= child->forked && child->rank >= 0 &&
				  vs_process_by_pid(child, child->pid) == child &&
				  !vs_rank_numbered(job, child->rank);
	}
	free(order.at);
}

/* A rank that ended or hung before its first call. Other programs of a rank's script are none. */
static void add_silent(struct vs_process *recorder, const struct vs_event *event)
{
	const struct vs_ev_process_seen *seen = &event->as.process_seen;
	struct vs_ev_process_start start = { .host = recorder->host,
					     .pid = seen->pid,
					     .rank = seen->rank,
					     .ranks = seen->ranks,
					     .spawned = seen->spawned };
	struct vs_job *job = recorder->job;
	struct vs_process *silent;

	if (vs_process_by_pid(recorder, seen->pid))
		return;
	silent = add_process(
		job, &start,
		seen->since_ns ? MAX(0, MIN(vs_field_time(event, seen->since_ns), event->time))
			       : event->time);
	job->attached.found += job->attached.hosts && seen->rank >= 0;
	silent->is_silent = true;
	silent->part = recorder->part;
	list_by_pid(silent);
	if (silent->rank < 0)
		return;
	vs_number_if_spawned(silent);
	VS_EACH_NUMBERED_RANK(other, job, silent->rank)
		if (other->is_rank && !other->is_silent)
			return;
	VS_EACH_NUMBERED_RANK(other, job, silent->rank)
		other->is_rank = false;
	silent->is_rank = true;
}

void vs_add_absent_rank(struct vs_job *job, struct vs_host *host, int64_t rank)
{
	struct vs_process *absent;

	if (rank < 0 || rank >= VS_MAX_RANKS || vs_rank_numbered(job, (int)rank))
		return;
	absent = add_process(
		job,
		&(struct vs_ev_process_start){ .host = host->name, .rank = (int)rank, .ranks = -1 },
		0);
	absent->part = host;
	absent->is_rank = absent->is_silent = absent->is_missing = absent->untraced = true;
}

struct vs_process *vs_add_ended_rank(struct vs_job *job, int rank)
{
	struct vs_process *ended = add_process(
		job, &(struct vs_ev_process_start){ .host = "", .rank = rank, .ranks = -1 }, 0);

	ended->is_rank = ended->is_silent = true;
	ended->ending.time = 0;
	return ended;
}

void vs_lose_tail(struct vs_process *process, uint32_t events)
{
	bool is_dropped =
		!process->is_silent && vs_was_dropped(process->part, process->latest.time);

	*(is_dropped ? &process->wrapped : &process->lost) += events;
	*(is_dropped ? &process->job->wrapped : &process->job->lost) += events;
	if (process->latest.time <= process->job->ended_from_outside)
		process->intact_since = VS_NEVER;
	process->is_missing |= process->is_silent && events;
	process->untraced |= process->is_missing;
}

static void end_process(struct vs_process *process, const struct vs_event *event)
{
	const struct vs_ev_process_end *end = &event->as.process_end;
	struct vs_end *ending = &process->ending;

	ending->time = end->ended_ns ? vs_field_time(event, end->ended_ns) : event->time;
	ending->status = end->status;
	ending->oom_kill = end->oom_kill;
	ending->signal = end->signal;
	ending->signal_from = end->signal_from;
	ending->signal_time = vs_field_time(event, end->signal_ns);
	ending->signal_state = (char)end->signal_state;
	process->untraced = end->untraced;
	if ((int32_t)(end->events - process->latest.seq) > 0)
		vs_lose_tail(process, end->events - process->latest.seq);
}

static void capture_thread(struct vs_process *process, const struct vs_event *event)
{
	const struct vs_ev_thread_state *state = &event->as.thread_state;
	struct vs_thread *thread = vs_thread_of(process, state->thread);

	thread->state = (char)state->state;
	thread->on_futex = state->on_futex;
	thread->lock = state->lock < VS_END_OF_thread_lock ? state->lock : VS_NO_LOCK;
	thread->holder = state->holder;
	free(thread->sleeps_in);
	thread->sleeps_in =
		state->sleeps_in && *state->sleeps_in ? vs_strdup(state->sleeps_in) : NULL;
	vs_forget_sampled_call(process, thread->tid);
	thread->captured = (struct vs_mark){
		.process = process,
		.time = event->time,
		.site = vs_code_add_capture(process->code, state),
	};
}

/* Only the host that got a signal knows which it was and when it came, and it may speak last. */
static void end_job(struct vs_job *job, const struct vs_event *event)
{
	const struct vs_ev_job_ending *ending = &event->as.job_ending;
	int64_t time = ending->signal_ns
			       ? MAX(0, MIN(vs_field_time(event, ending->signal_ns), event->time))
			       : event->time;

	if (job->ended_from_outside == VS_NEVER)
		job->trigger = ending->trigger;
	if (job->trigger == ending->trigger)
		job->ended_from_outside = MIN(job->ended_from_outside, time);
	job->trigger_signal = job->trigger_signal ?: ending->signal;
}

static void note_attached(struct vs_job *job, const struct vs_ev_attached *attached)
{
	job->attached.hosts++;
	job->attached.hosts_needed = MAX(job->attached.hosts_needed, attached->hosts);
	job->attached.ranks = MAX(job->attached.ranks, MIN(attached->ranks, VS_MAX_RANKS));
}

static void add_sample(struct vs_process *recorder, uint32_t pid, const struct vs_event *event)
{
	if (vs_process_by_pid(recorder, pid))
		vs_apply_sample(vs_process_by_pid(recorder, pid), event);
}

void vs_apply_recorder_event(struct vs_process *recorder, const struct vs_event *event)
{
	struct vs_job *job = recorder->job;
	struct vs_process *subject;

	switch (event->id) {
	case VS_EV_record_start:
		job->recorders_running++;
		break;
	case VS_EV_record_end:
		job->recorders_running--;
		if (recorder->part)
			recorder->part->recorder_ended = true;
		break;
	case VS_EV_host_heard:
		vs_order_heartbeat(&event->as.host_heard, &job->joined.at);
		free(vs_map_put(&job->hosts_heard_of, pid_key(NULL, event->as.host_heard.host, 0),
				vs_strdup(event->as.host_heard.host)));
		break;
	case VS_EV_port_counter:
		vs_note_counter(&event->as.port_counter, &job->joined.at);
		break;
	case VS_EV_process_seen:
		add_silent(recorder, event);
		break;
	case VS_EV_capture:
		job->captured = event->time;
		break;
	case VS_EV_job_ending:
		end_job(job, event);
		break;
	case VS_EV_module:
		subject = vs_process_by_pid(recorder, event->as.module.pid);
		if (subject)
			vs_code_add_module(subject->code, job->symbols, &event->as.module);
		break;
	case VS_EV_thread_state:
		subject = vs_process_by_pid(recorder, event->as.thread_state.pid);
		if (subject)
			capture_thread(subject, event);
		break;
	case VS_EV_attached:
		note_attached(job, &event->as.attached);
		break;
	case VS_EV_sampled_call:
		add_sample(recorder, event->as.sampled_call.pid, event);
		break;
	case VS_EV_ptrace_refused:
		add_sample(recorder, event->as.ptrace_refused.pid, event);
		break;
	case VS_EV_kernel_qp:
		add_sample(recorder, event->as.kernel_qp.pid, event);
		break;
	case VS_EV_process_end:
		subject = vs_process_by_pid(recorder, event->as.process_end.pid);
		if (subject)
			end_process(subject, event);
		break;
	case VS_EV_last_call:
		subject = vs_process_by_pid(recorder, event->as.last_call.pid);
		if (subject)
			VS_TELL_LAYERS(notice, subject, event);
		break;
	default:
		break;
	}
}

static void free_thread(void *value)
{
	struct vs_thread *thread = value;

	VS_TELL_LAYERS(clear_thread, thread);
	VS_EACH_LAYER(layer)
		free(thread->layers[layer->number]);
	free(thread->sleeps_in);
	free(thread);
}

void vs_process_free(struct vs_process *process)
{
	vs_map_clear(&process->threads, free_thread);
	VS_EACH_LAYER(layer) {
		layer->clear_process(process);
		free(process->layers[layer->number]);
	}
	vs_map_clear(&process->absences, free);
	vs_code_free(process->code);
	vs_samples_free(process->samples);
	free(process->ending.exception);
	free(process->host);
	free(process->program);
	free(process->job_name);
	free(process);
}
