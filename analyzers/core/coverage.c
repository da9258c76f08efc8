/* How much of the job the trace shows, and what it cannot. */
#include "analyzers/core/verdict.h"
#include "replay/model/hosts.h"
#include "replay/model/processes.h"

/* Clears the set. */
static void add_about(struct vs_coverage *coverage, struct vs_processes *ranks, const char *what)
{
	if (ranks->all.len)
		VS_BLIND_SPOT(coverage, VS_EVENTS_MISSING, "%s: %s",
			      vs_ranks_name(coverage->pool, ranks), what);
	vs_processes_clear(ranks);
}

static void add_gaps(const struct vs_state *state, struct vs_coverage *coverage)
{
	struct vs_processes untraced = { 0 }, lossy = { 0 }, missing = { 0 }, cut = { 0 };

	VS_EACH(rank, state->ranks) {
		const struct vs_process *process = rank->process;

		if (process->is_missing)
			vs_processes_add(&missing, process);
		else if (process->untraced)
			vs_processes_add(&untraced, process);
		else if (process->lost)
			vs_processes_add(&lossy, process);
		else if (rank->unseen)
			vs_processes_add(&cut, process);
	}
	coverage->lacks_ranks |= missing.all.len || cut.all.len;
	add_about(coverage, &missing, "all events are missing");
	add_about(coverage, &cut, "traced for only a part of the run");
	add_about(coverage, &untraced, "ran untraced");
	add_about(coverage, &lossy, "events were lost, so a fault may have gone unseen");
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
			VS_BLIND_SPOT(coverage, VS_EVENTS_MISSING,
				      "host %s: its events are missing", host->name);
		else if (host->heartbeat && !host->live && !host->heartbeat->finished)
			VS_BLIND_SPOT(coverage, VS_EVENTS_MISSING,
				      "host %s: its recorder stopped at %s, and its buffers were "
				      "not recovered",
				      host->name, vs_duration(coverage->pool, host->last_sign));
		else if (host->lags)
			VS_BLIND_SPOT(coverage, VS_EVENTS_MISSING,
				      "host %s: its recorder lags, and has "
				      "not yet written the latest events",
				      host->name);
		coverage->lacks_ranks |= !host->clock && !host->live;
	}
	if (vs_lacks_recorder(job))
		VS_BLIND_SPOT(
			coverage, VS_EVENTS_MISSING,
			"traced without 'verbscope record', so the trace does not show kills, "
			"stacks, or whether its last events are missing");
	VS_EACH_VALUE(char, name, job->hosts_heard_of) {
		if (vs_host_named(job, name))
			continue;
		VS_BLIND_SPOT(coverage, VS_EVENTS_MISSING,
			      "host %s: it took part, and is missing from the trace", name);
		coverage->lacks_ranks = true;
	}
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
	VS_EACH_LAYER(layer)
		if (layer->coverage(&verdict->coverage, job))
			VS_PUSH(verdict->layers, layer);
}

/* Traffic that was not seen can hide only why something did not arrive, or why a library gave up.
 */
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
