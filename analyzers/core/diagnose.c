#include "analyzers/core/diagnose.h"

#include "analyzers/core/analyzer.h"
#include "replay/layers/verbs/verbs.h"
#include "replay/model/hosts.h"

#define ADDRESS_OF(name) &vs_##name##_analyzer,
static const struct vs_analyzer *const analyzers[] = { VS_ANALYZERS(ADDRESS_OF) };

struct vs_diagnosis {
	struct vs_job *job;
	struct vs_verdict *verdict;
	bool damaged;
	void *notes[VS_COUNT(analyzers)];
};

struct vs_diagnosis *vs_diagnosis_begin(struct vs_job *job)
{
	struct vs_diagnosis *diagnosis = VS_NEW(struct vs_diagnosis);

	diagnosis->job = job;
	diagnosis->verdict = VS_NEW(struct vs_verdict);
	job->ignore_aftermath = true;
	for (size_t i = 0; i < VS_COUNT(analyzers); i++) {
		struct vs_observer observer = analyzers[i]->observer;

		observer.data = diagnosis->notes[i] = vs_alloc(1, analyzers[i]->state_size + 1);
		VS_PUSH(job->observers, observer);
	}
	return diagnosis;
}

void vs_diagnosis_damage(struct vs_diagnosis *diagnosis, const char *sentence)
{
	struct vs_verdict *verdict = diagnosis->verdict;

	diagnosis->damaged = true;
	VS_PUSH(verdict->blind_spots, vs_text(&verdict->pool, "%s", sentence));
}

static bool has_traffic(const struct vs_job *job)
{
	VS_EACH(process, job->processes)
		if ((*process)->verbs->posts || (*process)->verbs->completions)
			return true;
	return job->mpi->messages || job->mpi->collective_calls ||
	       job->mpi->unmodelled[VS_IS_RMA] || job->mpi->unmodelled[VS_IS_IO];
}

/*
 * A fault in verbs shows on another rank, and as anything, so what is
 * missing could be the cause.
 */
static bool has_lost_verbs(const struct vs_job *job)
{
	VS_EACH(process, job->processes)
		if ((*process)->lost && vs_map_count(&(*process)->verbs->qps))
			return true;
	return false;
}

struct census {
	struct vs_processes stuck, died;
	size_t alive, killed;
};

static struct census take_census(const struct vs_state *state)
{
	struct census census = { 0 };

	VS_EACH(rank, state->ranks) {
		if (rank->stuck &&
		    (rank->status == VS_ALIVE || rank->blocked || state->first_death == VS_NEVER))
			vs_processes_add(&census.stuck, rank->process);
		if (rank->status == VS_DIED)
			vs_processes_add(&census.died, rank->process);
		census.alive += rank->status == VS_ALIVE;
		census.killed += rank->status == VS_KILLED;
	}
	return census;
}

/* "when --timeout ended the job at 6.0 s". */
static const char *moment(struct vs_pool *pool, const struct vs_job *job)
{
	const char *time = vs_duration(pool, job->now);

	if (job->live)
		return vs_text(pool, "%s into the run, which goes on", time);
	if (job->ended_from_outside == VS_NEVER)
		return vs_text(pool, "when the job was ended at %s", time);
	return vs_text(pool, "when %s ended the job at %s",
		       job->trigger == VS_TRIGGER_SIGNAL
			       ? (job->trigger_signal ? vs_signal_name(pool, job->trigger_signal)
						      : "a signal")
		       : job->trigger == VS_TRIGGER_HANG  ? "--hang-timeout"
		       : job->trigger == VS_TRIGGER_STALL ? "--stall-timeout"
							  : "--timeout",
		       time);
}

static void say(struct vs_verdict *verdict, enum vs_outcome outcome, const char *headline)
{
	verdict->outcome = outcome;
	verdict->headline = headline;
}

static void judge_faulty(const struct vs_state *state, struct census *census,
			 struct vs_verdict *verdict)
{
	const char *one_sided = vs_add_consequences(state, verdict->findings.at[0]);
	struct vs_pool *pool = &verdict->pool;
	const struct vs_job *job = state->job;

	if (census->stuck.all.len)
		say(verdict, VS_HUNG,
		    one_sided
			    ?: vs_text(pool, "%s %s stuck %s", vs_ranks_name(pool, &census->stuck),
				       vs_agree(&census->stuck, "was", "were"), moment(pool, job)));
	else if (census->died.all.len)
		say(verdict, VS_FAILED,
		    vs_join(pool,
			    vs_text(pool, "the job broke down at %s",
				    vs_duration(pool, state->first_death)),
			    "; ", one_sided));
	else if (census->alive || census->killed)
		say(verdict, job->live ? VS_RUNNING : VS_FAILED,
		    vs_text(pool, "something had gone wrong %s", moment(pool, job)));
	else
		say(verdict, VS_FAILED, "the job ran to its end, but something went wrong in it");
}

static void judge_faultless(const struct vs_diagnosis *diagnosis, const struct census *census)
{
	struct vs_verdict *verdict = diagnosis->verdict;
	struct vs_pool *pool = &verdict->pool;
	const struct vs_job *job = diagnosis->job;

	if (diagnosis->damaged)
		say(verdict, VS_UNKNOWN, "the trace is damaged, and what is left shows no fault");
	else if (!has_traffic(job))
		say(verdict, VS_UNKNOWN, "the trace holds no MPI or verbs traffic to judge");
	else if (census->alive && !job->live && job->ended_from_outside == VS_NEVER)
		say(verdict, VS_UNKNOWN, "the trace stops before the job did, and shows no fault");
	else if (verdict->lacks_ranks && !job->live)
		say(verdict, VS_UNKNOWN,
		    "the trace lacks some of the job, and the rest shows no fault");
	else if (census->alive || census->killed)
		say(verdict, VS_RUNNING, vs_text(pool, "no fault had shown %s", moment(pool, job)));
	else
		say(verdict, VS_HEALTHY,
		    vs_text(pool, "%s finished, and what was recorded shows no error",
			    vs_counted(pool, verdict->ranks, "rank")));
}

struct vs_verdict *vs_diagnosis_end(struct vs_diagnosis *diagnosis)
{
	struct vs_state *state = vs_state_new(diagnosis->job);
	struct vs_verdict *verdict = diagnosis->verdict;
	struct census census = take_census(state);
	bool is_incomplete = diagnosis->damaged || has_lost_verbs(diagnosis->job) ||
			     vs_lacks_recorder(diagnosis->job);

	for (size_t i = 0; i < VS_COUNT(analyzers); i++) {
		analyzers[i]->conclude(diagnosis->notes[i], state, verdict);
		if (analyzers[i]->release)
			analyzers[i]->release(diagnosis->notes[i]);
		free(diagnosis->notes[i]);
	}
	diagnosis->job->observers.len = 0;
	VS_EACH(finding, verdict->findings)
		vs_doubt(*finding, is_incomplete);
	vs_rank_findings(state, verdict);
	vs_add_coverage(state, verdict);
	if (verdict->findings.len && !verdict->findings.at[0]->is_warning)
		judge_faulty(state, &census, verdict);
	else
		judge_faultless(diagnosis, &census);
	vs_processes_clear(&census.stuck);
	vs_processes_clear(&census.died);
	vs_state_free(state);
	free(diagnosis);
	return verdict;
}
