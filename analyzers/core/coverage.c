/* How much of the job the trace shows, and what it cannot. */
#include "analyzers/core/verdict.h"
#include "replay/model/hosts.h"
#include "replay/model/processes.h"

#define MISSES(...) VS_BLIND_SPOT(coverage, VS_EVENTS_MISSING, __VA_ARGS__)

static void add_gaps(const struct vs_state *state, struct vs_coverage *coverage)
{
	enum { MISSING, CUT, UNTRACED, LOSSY, WHOLE };
	static const char *const texts[] = { "all events are missing",
					     "traced for only a part of the run", "ran untraced",
					     "events were lost, so a fault may have gone unseen" };
	struct vs_processes sets[WHOLE] = { 0 };

	VS_EACH(rank, state->ranks) {
		const struct vs_process *process = rank->process;
		int gap = process->is_missing ? MISSING
			  : process->untraced ? UNTRACED
			  : process->lost     ? LOSSY
			  : rank->unseen      ? CUT
					      : WHOLE;

		if (gap != WHOLE)
			vs_processes_add(&sets[gap], process);
		coverage->lacks_ranks |= gap <= CUT;
	}
	for (int gap = 0; gap < WHOLE; vs_processes_clear(&sets[gap++]))
		if (sets[gap].all.len)
			MISSES("%s: %s", vs_ranks_name(coverage->pool, &sets[gap]), texts[gap]);
}

static void add_hosts(const struct vs_job *job, struct vs_verdict *verdict)
{
	struct vs_coverage *coverage = &verdict->coverage;

	VS_EACH(each, job->hosts) {
		const struct vs_host *host = *each;

		if (!host->clock && !host->heartbeat)
			continue;
		if (vs_host_named(job, host->name) == host)
			VS_PUSH(verdict->hosts, host);
		if (!host->clock && !host->live)
			MISSES("host %s: its events are missing", host->name);
		else if (host->heartbeat && !host->live && !host->heartbeat->finished)
			MISSES("host %s: its recorder stopped at %s, and its buffers were "
			       "not recovered",
			       host->name, vs_duration(coverage->pool, host->last_sign));
		else if (host->lags)
			MISSES("host %s: its recorder lags, and has "
			       "not yet written the latest events",
			       host->name);
		coverage->lacks_ranks |= !host->clock && !host->live;
	}
	VS_EACH(host, verdict->hosts)
		if (!verdict->reference_clock && (*host)->clock &&
		    !(*host)->clock->is_set_by_others)
			verdict->reference_clock = (*host)->clock;
	if (vs_lacks_recorder(job))
		MISSES("traced without 'verbscope record', so the trace does not show kills, "
		       "stacks, or whether its last events are missing");
	VS_EACH_VALUE(char, name, job->hosts_heard_of) {
		if (vs_host_named(job, name))
			continue;
		MISSES("host %s: it took part, and is missing from the trace", name);
		coverage->lacks_ranks = true;
	}
}

static void add_unseen_traffic(const struct vs_job *job, struct vs_coverage *coverage)
{
	const struct vs_layer *runtime = NULL;

	VS_EACH(process, job->processes)
		if ((*process)->runtime.init.process)
			runtime = (*process)->runtime.layer;
	if (runtime)
		VS_BLIND_SPOT(coverage, VS_TRAFFIC_UNSEEN,
			      "the layer below %s: its own shared memory and TCP, and any library "
			      "that is built into it, are not traced",
			      runtime->title);
	else if (coverage->has_device)
		VS_BLIND_SPOT(coverage, VS_TRAFFIC_UNSEEN,
			      "an adapter was opened, but no send was seen; shared memory, and "
			      "a library that is linked statically, are not traced");
}

void vs_add_coverage(struct vs_verdict *verdict)
{
	const struct vs_job *job = verdict->graph.state->job;

	verdict->ranks = vs_count_ranks(job);
	verdict->events = job->events;
	verdict->events_lost = job->lost;
	verdict->events_wrapped = job->wrapped;
	add_gaps(verdict->graph.state, &verdict->coverage);
	add_hosts(job, verdict);
	vs_add_sampling_coverage(verdict);
	VS_EACH_LAYER(layer)
		if (layer->coverage(&verdict->coverage, job))
			VS_PUSH(verdict->layers, layer);
	if (!verdict->coverage.has_traffic)
		add_unseen_traffic(job, &verdict->coverage);
}

/* Unseen traffic can hide only why something did not arrive, or why a library gave up. */
bool vs_matters(const struct vs_verdict *verdict, const struct vs_blind_spot *spot)
{
	const struct vs_node *root = verdict->findings.len ? verdict->findings.at[0] : NULL;

	if (spot->type == VS_EVENTS_MISSING)
		return true;
	if (spot->type == VS_CALLS_UNCHECKED)
		return !root || root->is_warning || root->confidence != VS_PROVEN;
	if (!root || root->is_warning)
		return verdict->outcome != VS_HEALTHY;
	return root->kind == VS_NO_CAUSE ||
	       (root->is_failure && root->evidence.at[root->evidence.len - 1].at.in_call &&
		root->kind != VS_DIED_BY_EXIT && !root->ranks.all.at[0]->ending.is_asked_for);
}
