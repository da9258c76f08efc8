#include "replay/model/job.h"

#include "replay/layers/mpi/mpi.h"
#include "replay/layers/mpi/protocol.h"
#include "replay/layers/verbs/verbs.h"
#include "replay/model/hosts.h"
#include "replay/model/processes.h"
#include "replay/symbols/sites.h"

#include <sys/param.h>

/* Reports this soon after a capture began are answers to it. */
#define ANSWER_NS (3 * (int64_t)VS_SECOND)

struct vs_job *vs_job_new(void)
{
	struct vs_job *job = VS_NEW(struct vs_job);

	job->captured = -1;
	job->ended_from_outside = VS_NEVER;
	job->symbols = vs_symbols_new();
	job->mpi = VS_NEW(struct vs_mpi_job);
	job->verbs = VS_NEW(struct vs_verbs_job);
	return job;
}

void vs_job_free(struct vs_job *job)
{
	vs_op_put(job->joined.op);
	vs_mpi_job_free(job->mpi);
	vs_verbs_job_free(job->verbs);
	VS_EACH(process, job->processes)
		vs_process_free(*process);
	VS_EACH(host, job->hosts)
		vs_host_free(*host);
	free(job->hosts.at);
	vs_map_clear(&job->hosts_heard_of, free);
	vs_symbols_free(job->symbols);
	vs_map_clear(&job->by_pid, NULL);
	free(job->processes.at);
	free(job->observers.at);
	free(job);
}

struct vs_thread *vs_thread_of(struct vs_process *process, uint32_t tid)
{
	struct vs_thread *thread = vs_map_ensure(&process->threads, VS_KEY(tid), sizeof(*thread));

	thread->tid = tid;
	return thread;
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

static struct vs_mark mark_of(struct vs_process *process, const struct vs_thread *thread,
			      const struct vs_event *event)
{
	struct vs_mark mark = { 0 };

	if (event->as.head.call && thread->call.at.process &&
	    thread->call.at.seq == event->as.head.call)
		mark = thread->call.at;
	mark.process = process;
	mark.time = event->time;
	mark.seq = event->as.head.seq;
	mark.site = vs_event_site(event);
	return mark;
}

/* These come from a thread that answers a capture, or from one that is still doing the same. */
static bool is_only_a_report(enum vs_event_id id)
{
	return id == VS_EV_stack || id == VS_EV_module || id == VS_EV_mpi_polling ||
	       id == VS_EV_cq_polling || id == VS_EV_qp_state || id == VS_EV_port ||
	       id == VS_EV_gid;
}

static void apply_rank_event(struct vs_process *process, const struct vs_event *event)
{
	struct vs_thread *thread = vs_thread_of(process, event->as.head.tid);
	struct vs_mark *at = &process->job->joined.at;

	*at = mark_of(process, thread, event);
	/* An alarm's handler ends the process from inside the call that blocks. */
	if (!is_only_a_report(event->id) && event->id != VS_EV_process_exit) {
		thread->blocked.process = NULL;
		thread->latest = *at;
		thread->writer = event->as.head.writer;
	}
	if (event->id == VS_EV_module) {
		vs_code_add_module(process->code, &event->as.module);
	} else if (event->id == VS_EV_stack) {
		vs_code_add_stack(process->code, &event->as.stack);
	} else if (event->id == VS_EV_process_exit && !process->ending.said.process) {
		process->ending.said = *at;
		process->ending.words = event->as.process_exit;
	} else if (!vs_mpi_apply(thread, event, at) && !vs_protocol_apply(event, at)) {
		vs_verbs_apply(thread, event, at);
	}
}

/* As what it was, though the thread may have done more since. */
static void apply_restated(struct vs_process *process, struct vs_event event)
{
	struct vs_thread *thread = vs_thread_of(process, event.as.head.tid);
	struct vs_thread before = *thread;
	struct vs_mark now = process->job->joined.at;

	if ((event.id == VS_EV_mr_reg &&
	     vs_map_get(&process->verbs->memory.live, VS_KEY(event.as.mr_reg.mr))) ||
	    (event.id == VS_EV_mpi_comm &&
	     vs_map_get(&process->mpi->handles, VS_KEY(event.as.mpi_comm.comm))))
		return;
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
	const struct vs_verbs_process *verbs = process->verbs;

	if (vs_map_count(&verbs->qps) + vs_map_count(&verbs->cqs) +
		    vs_map_count(&verbs->memory.live) + vs_map_count(&verbs->addresses) +
		    vs_map_count(&process->mpi->handles) >
	    VS_MAX_OBJECTS)
		process->job->refusal = "a process has more than the limit of 16,777,216 objects";
}

/* What the threads of other writers are in goes on. */
static void note_gap(struct vs_process *process, const struct vs_event *event)
{
	process->lost += event->lost;
	process->wrapped += event->wrapped;
	VS_EACH_VALUE(struct vs_thread, thread, process->threads) {
		if (thread->writer != event->as.head.writer)
			continue;
		vs_mpi_forget_calls(thread);
		thread->blocked.process = thread->last_call.process = NULL;
	}
	if (event->is_old_gap)
		return;
	process->intact_since = VS_NEVER;
	vs_mpi_note_gap(process);
	vs_verbs_note_gap(process);
}

static const struct vs_call *restated_call(const struct vs_process *process,
					   const struct vs_event *event)
{
	const struct vs_thread *thread = vs_map_get(&process->threads, VS_KEY(event->as.head.tid));

	return thread && thread->call.at.process && thread->call.at.seq == event->first_seq
		       ? &thread->call
		       : NULL;
}

static bool has_returned_since(const struct vs_process *process, const struct vs_event *event)
{
	const struct vs_thread *thread = vs_map_get(&process->threads, VS_KEY(event->as.head.tid));

	return thread && thread->last_call.process &&
	       (thread->last_call.seq == event->first_seq ||
		thread->last_call.time > event->first_time);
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
		return restated_call(process, event) || has_returned_since(process, event);
	return !vs_op_id(event) || vs_map_get(&process->mpi->ops, VS_KEY(vs_op_id(event)));
}

/* A wait that began before its requests were restated learns only now what it waits for. */
static void apply_repeat(struct vs_process *process, const struct vs_event *event)
{
	const struct vs_call *call =
		event->id == VS_EV_mpi_wait ? restated_call(process, event) : NULL;

	if (call && call->hidden && vs_has_gaps(process))
		apply_restated(process, *event);
}

void vs_job_apply(struct vs_job *job, const struct vs_event *event)
{
	struct vs_process *process = job->processes.at[event->source];
	bool is_repeat = event->may_repeat && vs_is_repeat(job, event);

	/* A marker may carry a gap, and is still no event of the job. */
	job->events += !is_repeat && !(event->may_repeat && event->id == VS_EV_restated);
	if (event->time > job->now)
		job->now = event->time;
	vs_op_put(job->joined.op);
	job->joined = (struct vs_joined){ .at = { process, event->time, event->as.head.seq } };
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

void vs_job_finish(struct vs_job *job, int64_t live_until)
{
	job->live = live_until >= 0 && job->ended_from_outside == VS_NEVER;
	if (job->ended_from_outside != VS_NEVER)
		job->now = job->ended_from_outside;
	else if (job->live)
		job->now = live_until;
	vs_mpi_finish(job);
	vs_verbs_finish(job);
}
