/* How the job as a whole ended, in a word and in a line. */
#include "analyzers/core/verdict.h"

/* "when --timeout ended the job at 6.0 s". */
static const char *moment(struct vs_pool *pool, const struct vs_job *job)
{
	const char *time = vs_duration(pool, job->now);
	const char *by = job->trigger == VS_TRIGGER_HANG    ? "--hang-timeout"
			 : job->trigger == VS_TRIGGER_STALL ? "--stall-timeout"
							    : "--timeout";

	if (job->live)
		return vs_text(pool, "%s into the run, which goes on", time);
	if (job->ended_from_outside == VS_NEVER)
		return vs_text(pool, "when the job was ended at %s", time);
	if (job->trigger == VS_TRIGGER_SIGNAL)
		by = job->trigger_signal ? vs_signal_name(pool, job->trigger_signal) : "a signal";
	return vs_text(pool, "when %s ended the job at %s", by, time);
}

static void judge_faulty(struct vs_verdict *verdict, const char *when, bool is_unfinished)
{
	const struct vs_state *state = verdict->graph.state;
	struct vs_pool *pool = &verdict->graph.pool;
	bool has_death = state->first_death != VS_NEVER;
	VS_LOCAL_SET(stuck);

	VS_EACH(rank, state->ranks)
		if (rank->stuck && (rank->status == VS_ALIVE || rank->blocked || !has_death))
			vs_processes_add(&stuck, rank->process);
	if (stuck.all.len && verdict->headline)
		verdict->outcome = VS_HUNG;
	else if (stuck.all.len)
		VS_OUTCOME(HUNG, "%s stuck %s", vs_ranks_do(pool, &stuck, "was", "were"), when);
	else if (has_death)
		VS_OUTCOME(FAILED, "the job broke down at %s",
			   vs_join(pool, vs_duration(pool, state->first_death), "; ",
				   verdict->headline));
	else if (vs_was_ended_for_waiting(state->job))
		VS_OUTCOME(HUNG, "nothing moved %s", when);
	else if (is_unfinished && state->job->live)
		VS_OUTCOME(RUNNING, "something had gone wrong %s", when);
	else if (is_unfinished)
		VS_OUTCOME(FAILED, "something had gone wrong %s", when);
	else
		VS_OUTCOME(FAILED, "the job ran to its end, but something went wrong in it");
}

void vs_find_outcome(struct vs_verdict *verdict)
{
	const struct vs_job *job = verdict->graph.state->job;
	const char *when = moment(&verdict->graph.pool, job);
	bool alive = false, killed = false;

	VS_EACH(rank, verdict->graph.state->ranks) {
		alive |= rank->status == VS_ALIVE;
		killed |= rank->status == VS_KILLED;
	}
	if (job->attached.hosts)
		vs_find_sampled_outcome(verdict);
	else if (verdict->findings.len && !verdict->findings.at[0]->is_warning)
		judge_faulty(verdict, when, alive || killed);
	else if (verdict->is_damaged)
		VS_OUTCOME(UNKNOWN, "the trace is damaged, and what is left shows no fault");
	else if (!verdict->layers.len && !job->wrapped)
		VS_OUTCOME(UNKNOWN, "the trace holds no traffic to judge");
	else if (alive && !job->live && job->ended_from_outside == VS_NEVER)
		VS_OUTCOME(UNKNOWN, "the trace stops before the job did, and shows no fault");
	else if (verdict->coverage.lacks_ranks && !job->live)
		VS_OUTCOME(UNKNOWN, "the trace lacks some of the job, and the rest shows no fault");
	else if (alive || killed)
		VS_OUTCOME(RUNNING, "no fault had shown %s", when);
	else
		VS_OUTCOME(HEALTHY, "%s finished, and what was recorded shows no error",
			   vs_counted(&verdict->graph.pool, verdict->ranks, "rank"));
}
