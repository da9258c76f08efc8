#include "replay/model/hosts.h"

#include "replay/model/processes.h"

#include <string.h>
#include <sys/param.h>

#define BEAT ((int64_t)(VS_BEAT_MS * VS_MS))
/* Longer than a few beats, and than a scheduler takes to kill all hosts. */
#define SILENCE (6 * BEAT)

static struct vs_key name_key(const char *name)
{
	return VS_KEY(vs_digest(name, strlen(name)));
}

struct vs_host *vs_add_host(struct vs_job *job, const struct vs_host *from)
{
	struct vs_host *host = vs_copy(from, 1, sizeof(*from));

	VS_PUSH(job->hosts, host);
	if (*host->name)
		vs_name_host(job, host, host->name);
	return host;
}

void vs_name_host(struct vs_job *job, struct vs_host *host, const char *name)
{
	host->name = name;
	if (!vs_host_named(job, name))
		vs_map_put(&job->hosts_by_name, name_key(name), host);
}

void vs_host_free(struct vs_host *host)
{
	vs_map_clear(&host->counters, free);
	free(host);
}

struct vs_host *vs_host_named(const struct vs_job *job, const char *name)
{
	return vs_map_get(&job->hosts_by_name, name_key(name));
}

bool vs_lacks_recorder(const struct vs_job *job)
{
	return job->hosts.len && job->hosts.at[0]->is_session;
}

void vs_note_counter(const struct vs_ev_port_counter *event, const struct vs_mark *at)
{
	struct vs_counter *counter;

	if (!at->process->part)
		return;
	counter = vs_map_ensure(&at->process->part->counters,
				VS_KEY(vs_digest(event->device, strlen(event->device)), event->port,
				       vs_digest(event->name, strlen(event->name))),
				sizeof(*counter));
	*counter = (struct vs_counter){ .at = *at, .port = event->port, .rise = event->rise };
	snprintf(counter->device, sizeof(counter->device), "%s", event->device);
	snprintf(counter->name, sizeof(counter->name), "%s", event->name);
}

static int64_t time_on(const struct vs_host *host, json_int_t reading)
{
	return host->clock && reading
		       ? vs_clock_time(host->clock, (int64_t)(reading & VS_TIME_MASK))
		       : -1;
}

bool vs_was_dropped(const struct vs_host *host, int64_t time)
{
	return host && host->dropped_ns && time <= time_on(host, host->dropped_ns);
}

/* The process that an entry of a sample is about, if events that it counts are missing. */
static struct vs_process *falls_short(const struct vs_job *job, const struct vs_host *host,
				      const json_t *entry, uint32_t *missing)
{
	struct vs_process *process =
		vs_process_on(job, host, (uint32_t)json_integer_value(json_array_get(entry, 0)));

	if (!process || process->intact_since == VS_NEVER || process->ending.time != VS_NEVER)
		return NULL;
	*missing = (uint32_t)json_integer_value(json_array_get(entry, 1)) - process->latest.seq;
	return (int32_t)*missing > 0 ? process : NULL;
}

/*
 * Buffers that were not recovered hold the last second. A rank that had long been waiting by then
 * has most likely only gone on polling.
 */
static void find_lost_tails(struct vs_job *job, const struct vs_host *host)
{
	for (size_t age = 0; age < VS_COUNT(host->heartbeat->samples); age++) {
		const struct vs_sample *sample = &host->heartbeat->samples[age];
		const json_t *entry;
		size_t i;

		if (host->lags && sample->clock_ns > host->drained_ns)
			continue;
		json_array_foreach(sample->events, i, entry) {
			uint32_t missing;
			struct vs_process *process = falls_short(job, host, entry, &missing);

			if (process &&
			    (age || host->live || host->heartbeat->finished ||
			     time_on(host, sample->clock_ns) - process->progress < SILENCE))
				vs_lose_tail(process, missing);
		}
	}
}

/* The moment up to which its ranks were traced. */
static int64_t traced_until(const struct vs_host *host, int64_t opened_ns)
{
	const struct vs_heartbeat *heartbeat = host->heartbeat;

	if (host->lags)
		return time_on(host, host->drained_ns);
	if (host->live &&
	    (!heartbeat || (vs_is_local(heartbeat) &&
			    heartbeat->clock_ns - heartbeat->samples[0].clock_ns < BEAT)))
		return time_on(host, opened_ns);
	return heartbeat ? time_on(host, heartbeat->samples[0].clock_ns) : -1;
}

static void blind(struct vs_job *job, struct vs_host *host)
{
	const json_t *rank;
	size_t i;

	json_array_foreach(host->heartbeat->ranks, i, rank)
		vs_add_absent_rank(job, host, json_integer_value(rank));
	host->is_blind = true;
}

static void judge_silence(struct vs_job *job, struct vs_host *host, int64_t until, int64_t end)
{
	int64_t doubt = host->clock && host->clock->uncertainty != VS_UNBOUNDED
				? host->clock->uncertainty
				: 0;

	if (!host->clock || (host->lags && time_on(host, host->drained_ns) < until) ||
	    MAX(job->now, until) - time_on(host, host->heartbeat->samples[0].clock_ns) >
		    SILENCE + doubt)
		blind(job, host);
	host->is_lost = !host->live && !host->heartbeat->finished && !host->heartbeat->ending &&
			(!host->clock || end - host->last_sign > SILENCE + doubt) &&
			job->hosts.len > 1;
	if (host->is_lost)
		blind(job, host);
}

int64_t vs_live_until(const struct vs_job *job, int64_t opened_ns)
{
	int64_t until = -1;

	VS_EACH(host, job->hosts)
		if ((*host)->live)
			until = MAX(until, MAX(traced_until(*host, opened_ns), 0));
	return until;
}

void vs_settle_hosts(struct vs_job *job, int64_t live_until)
{
	int64_t until = live_until, end = MAX(job->now, live_until);

	VS_EACH(process, job->processes)
		if ((*process)->part)
			(*process)->part->last_sign =
				MAX((*process)->part->last_sign, (*process)->latest.time);
	VS_EACH(each, job->hosts) {
		struct vs_host *host = *each;

		if (host->heartbeat)
			host->last_sign =
				MAX(host->last_sign, time_on(host, host->heartbeat->clock_ns));
		end = MAX(end, host->last_sign);
		if (!host->recorder_ended && !host->live)
			until = MAX(until, traced_until(host, 0));
	}
	job->now = MIN(job->now, job->ended_from_outside);
	VS_EACH(host, job->hosts) {
		if (!(*host)->heartbeat || (*host)->recorder_ended ||
		    ((*host)->heartbeat->ended && (*host)->clock))
			continue;
		find_lost_tails(job, *host);
		judge_silence(job, *host, MIN(until, job->ended_from_outside), end);
	}
	VS_EACH(process, job->processes)
		if ((*process)->part && (*process)->part->is_blind &&
		    (*process)->ending.time == VS_NEVER && !(*process)->ending.said.process)
			vs_lose_tail(*process, 0);
	job->now = MAX(job->now, until);
}
