/* The coverage and the outcome of a job that `attach` has only sampled. */
#include "analyzers/core/verdict.h"
#include "replay/model/processes.h"
#include "replay/model/samples.h"

static const char *refusal_text(struct vs_pool *pool, const struct vs_ev_ptrace_refused *refusal)
{
	switch (refusal->reason) {
	case VS_PTRACE_YAMA:
		if (refusal->scope > 2)
			return "kernel.yama.ptrace_scope is 3, and only a reboot can lower that";
		return vs_text(pool,
			       "kernel.yama.ptrace_scope is %u; attach as root, or have root run "
			       "'sysctl kernel.yama.ptrace_scope=0'",
			       refusal->scope);
	case VS_PTRACE_OTHER_USER:
		return "the job is another user's; attach as that user, or as root";
	case VS_PTRACE_UNDUMPABLE:
		return "the program is setuid, has file capabilities or has made itself "
		       "undumpable; "
		       "attach as root";
	case VS_PTRACE_TRACED:
		return vs_text(pool, "process %u is tracing it; detach that debugger first",
			       refusal->by);
	default:
		return "a container or a security module forbids ptrace; attach from outside the "
		       "container, or give that CAP_SYS_PTRACE";
	}
}

static const struct vs_ev_ptrace_refused *refusal_of(const struct vs_process *process)
{
	return process->samples && process->samples->refusal.pid ? &process->samples->refusal
								 : NULL;
}

void vs_add_sampling_coverage(struct vs_verdict *verdict)
{
	const struct vs_job *job = verdict->graph.state->job;
	struct vs_coverage *coverage = &verdict->coverage;

	for (unsigned reason = 0; reason < VS_END_OF_ptrace_refusal; reason++) {
		VS_LOCAL_SET(refused);

		VS_EACH(process, job->processes)
			if (refusal_of(*process) && refusal_of(*process)->reason == reason)
				vs_processes_add(&refused, *process);
		if (refused.all.len)
			VS_BLIND_SPOT(coverage, VS_EVENTS_MISSING,
				      "only /proc shows %s, as ptrace is refused: %s",
				      vs_ranks_name(coverage->pool, &refused),
				      refusal_text(coverage->pool, refusal_of(refused.all.at[0])));
	}
	if (vs_attach_missed_ranks(job))
		VS_BLIND_SPOT(coverage, VS_EVENTS_MISSING,
			      "%d of the %d ranks %s; the others may hold the cause",
			      verdict->ranks, job->attached.ranks,
			      job->attached.hosts_needed
				      ? "were found on the hosts that answered"
				      : "run on this host, and 'attach --job' reaches all hosts");
	if (job->attached.hosts)
		VS_BLIND_SPOT(coverage, VS_EVENTS_MISSING,
			      "the job was not recorded, so what led here is not known");
}

/* A loop that does little but one call looks just the same. */
static bool are_all_at_one_line(const struct vs_state *state)
{
	const char *line = NULL;

	VS_EACH(rank, state->ranks) {
		const char *own = rank->stuck ? vs_site_of(&rank->waits.all.at[0].at).line : NULL;

		if (!own || !vs_same_text(own, line = line ?: own))
			return false;
	}
	return true;
}

void vs_find_sampled_outcome(struct vs_verdict *verdict)
{
	const struct vs_state *state = verdict->graph.state;
	struct vs_pool *pool = &verdict->graph.pool;
	VS_LOCAL_SET(stuck);
	VS_LOCAL_SET(moving);
	bool is_hidden = !state->ranks.len;

	VS_EACH(rank, state->ranks) {
		if (rank->stuck)
			vs_processes_add(&stuck, rank->process);
		if (vs_passing_call(rank->process))
			vs_processes_add(&moving, rank->process);
		is_hidden |= vs_lacks_stack(rank->process);
	}
	if (verdict->findings.len && verdict->findings.at[0]->kind == VS_NO_CAUSE &&
	    are_all_at_one_line(state))
		VS_OUTCOME(UNKNOWN,
			   "every sample found all ranks in one call, which may be a hang or a "
			   "loop that does little else");
	else if (verdict->findings.len && stuck.all.len && moving.all.len &&
		 (verdict->findings.at[0]->kind == VS_STALLED_RUNNING ||
		  verdict->findings.at[0]->kind == VS_STALLED_SLEEPING))
		VS_OUTCOME(UNKNOWN, "%s in one call while %s on, so the job may be only slow",
			   vs_ranks_do(pool, &stuck, "stayed", "each stayed"),
			   vs_ranks_do(pool, &moving, "got", "got"));
	else if (verdict->findings.len && stuck.all.len)
		VS_OUTCOME(HUNG, "%s in one call through all samples, and the job runs on",
			   vs_ranks_do(pool, &stuck, "stayed", "each stayed"));
	else if (is_hidden)
		VS_OUTCOME(UNKNOWN, "not every rank's stack could be read");
	else if (moving.all.len)
		VS_OUTCOME(RUNNING, "%s on between the samples",
			   vs_ranks_do(pool, &moving, "got", "got"));
	else
		VS_OUTCOME(RUNNING, "no rank was found waiting for another");
}
