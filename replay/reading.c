#include "replay/reading.h"

#include "base/log.h"
#include "replay/model/hosts.h"
#include "replay/model/order.h"
#include "replay/prefetch.h"
#include "replay/saved_lines.h"

#include <sys/param.h>

/* A receive waits no longer for its send, however little is known of the clocks. */
#define LONGEST_WAIT ((int64_t)VS_SECOND / 10)

#define EVENTS_PER_ADVICE 1024

static void mind_heap(const struct vs_reading *reading, size_t step)
{
	if (reading->prefetcher && !(step % EVENTS_PER_ADVICE))
		vs_use_huge_pages();
}

static struct vs_reading reading_of(struct vs_trace *trace)
{
	struct vs_job *job = vs_job_new();
	struct vs_reading reading = { .trace = trace,
				      .job = job,
				      .prefetcher = vs_prefetcher_new(trace) };

	VS_EACH(part, vs_trace_catalog(trace)->parts)
		vs_add_host(
			job,
			&(struct vs_host){
				.name = part->has_heartbeat ? part->heartbeat.host : "",
				.heartbeat = part->has_heartbeat ? &part->heartbeat : NULL,
				.live = part->live,
				.is_session = part->is_session,
				.lags = part->live && part->drained_until >= 0,
				.drained_ns = part->drained_until,
				.dropped_ns = part->dropped_until < 0 ? 0 : part->dropped_until });
	for (size_t i = 0; i < vs_trace_sources(trace); i++) {
		struct vs_host *host = job->hosts.at[vs_trace_part(trace, i)];

		mind_heap(&reading, i);
		vs_job_add_source(job, vs_trace_first(trace, i));
		job->processes.at[i]->part = host;
		host->clock = vs_trace_clock(trace, i);
		host->has_ranks |= !job->processes.at[i]->is_recorder;
		if (!*host->name)
			vs_name_host(job, host, job->processes.at[i]->host);
	}
	vs_job_begin(job);
	return reading;
}

static void stop_prefetching(struct vs_reading *reading)
{
	vs_prefetcher_free(reading->prefetcher);
	reading->prefetcher = NULL;
}

static const struct vs_event *next_event(struct vs_reading *reading)
{
	const struct vs_event *event = reading->job->refusal ? NULL : vs_trace_next(reading->trace);

	mind_heap(reading, reading->job->events);
	if (!event)
		stop_prefetching(reading);
	else if (reading->prefetcher)
		vs_prefetch_for(reading->prefetcher, event);
	return event;
}

/* Returns whether each host with ranks has had messages over more than `span`. */
static bool gather_causes(struct vs_trace *trace, int64_t span)
{
	struct vs_reading reading = reading_of(trace);
	struct vs_job *job = reading.job;
	struct vs_order order = { .clocks = vs_trace_clocks(trace) };
	bool are_pinned = true;

	vs_trace_read_roughly(trace);
	job->order = &order;
	for (const struct vs_event *event; (event = next_event(&reading));)
		vs_job_apply(job, event);
	VS_EACH(host, job->hosts)
		are_pinned &= !(*host)->has_ranks || vs_is_pinned((*host)->clock, span);
	vs_map_clear(&order.halves, free);
	vs_job_free(job);
	return are_pinned;
}

/* Returns whether a sample was enough. */
static bool set_clocks(struct vs_trace *trace)
{
	int64_t span = vs_trace_sample_span(trace);
	bool is_enough = gather_causes(trace, span / 2);

	if (span >= 0 && !is_enough) {
		VS_LOG("model", "a sample does not bind every clock, so all is read to set them");
		vs_trace_rewind(trace, false);
		gather_causes(trace, span);
	}
	vs_set_clocks(vs_trace_clocks(trace));
	vs_trace_rewind(trace, true);
	return span >= 0 && is_enough;
}

void vs_start_reading(struct vs_reading *reading, struct vs_trace *trace)
{
	bool is_by_sample = vs_trace_clocks(trace)->all.len > 1 && set_clocks(trace);

	*reading = reading_of(trace);
	reading->fitted_from = is_by_sample ? vs_trace_sampled_from(trace) : INT64_MIN;
	reading->live_until = vs_live_until(reading->job, vs_trace_catalog(trace)->opened_ns);
	vs_use_saved_lines(reading);
}

void vs_end_reading(struct vs_reading *reading)
{
	stop_prefetching(reading);
	vs_map_clear(&reading->overdue, NULL);
	vs_job_free(reading->job);
	vs_trace_close(reading->trace);
}

/* Where the clocks were not fitted, one may have been steered off its line. */
static bool may_be_far_off(const struct vs_reading *reading, const struct vs_event *event,
			   const struct vs_process *sender)
{
	int64_t own_time = event->time - vs_trace_delay(reading->trace);

	return own_time < reading->fitted_from &&
	       vs_may_be_apart(reading->job->processes.at[event->source], sender) &&
	       !vs_was_dropped(sender->part, own_time) && !sender->is_silent &&
	       !(sender->lost && sender->intact_since > own_time);
}

static bool awaits_send(struct vs_reading *reading, const struct vs_event *event,
			const struct vs_process *sender)
{
	const struct vs_clock *clock = vs_trace_clock(reading->trace, event->source);

	if (vs_trace_postpone(reading->trace,
			      MIN(vs_leeway(sender->part->clock, clock), LONGEST_WAIT)))
		return true;
	if (!may_be_far_off(reading, event, sender) ||
	    !vs_trace_postpone(reading->trace, LONGEST_WAIT))
		return false;
	vs_map_put(&reading->overdue, VS_KEY(event->source), reading);
	return true;
}

/*
 * Within what the clocks leave open, a receive comes after its send. One that has had to wait
 * longer makes its host's times that much less certain.
 */
static bool gives_way(struct vs_reading *reading, const struct vs_event *event)
{
	const struct vs_process *sender = vs_awaited_sender(reading->job, event);

	if (sender && sender->part && awaits_send(reading, event, sender))
		return true;
	if (vs_map_count(&reading->overdue) &&
	    vs_map_take(&reading->overdue, VS_KEY(event->source))) {
		struct vs_clock *clock = vs_trace_clock(reading->trace, event->source);

		clock->uncertainty = MAX(clock->uncertainty, vs_trace_delay(reading->trace));
	}
	return false;
}

const struct vs_event *vs_read_event(struct vs_reading *reading)
{
	bool is_distributed = vs_trace_clocks(reading->trace)->all.len > 1;
	const struct vs_event *event;

	while ((event = next_event(reading))) {
		if (is_distributed && gives_way(reading, event))
			continue;
		if (reading->live_until >= 0 && event->time > reading->live_until)
			break;
		if (!event->may_repeat || !vs_is_repeat(reading->job, event))
			return event;
		vs_job_apply(reading->job, event);
	}
	return NULL;
}

void vs_read_to_the_end(struct vs_reading *reading)
{
	for (const struct vs_event *event; (event = vs_read_event(reading));)
		vs_job_apply(reading->job, event);
	stop_prefetching(reading);
	vs_settle_hosts(reading->job, reading->live_until);
	vs_job_finish(reading->job, reading->live_until);
}
