#include "cli/judging.h"

#include "analyzers/core/diagnose.h"
#include "base/clock.h"
#include "cli/input.h"

#define FIRST_BYTES (16 * VS_MIB)
#define GROWTH 8

static struct vs_verdict *diagnose(struct vs_reading *reading)
{
	struct vs_trace *trace = reading->trace;
	struct vs_job *job = reading->job;
	struct vs_diagnosis *diagnosis = vs_diagnosis_begin(job, vs_analyzers);
	struct vs_verdict *verdict;

	vs_read_to_the_end(reading);
	for (size_t i = 0; vs_trace_damage(trace, i); i++)
		vs_diagnosis_damage(diagnosis, vs_trace_damage(trace, i));
	verdict = vs_diagnosis_end(diagnosis);
	/* Programs are opened when a line is first asked for, and only then found wanting. */
	VS_EACH(finding, verdict->findings) {
		VS_EACH(item, (*finding)->evidence)
			vs_site_of(&item->at);
	}
	for (size_t i = 0; vs_symbols_problem(job->symbols, i); i++)
		VS_PUSH(verdict->graph.notes, vs_symbols_problem(job->symbols, i));
	return verdict;
}

struct vs_verdict *vs_judge(struct vs_reading *reading, int argc, char **argv)
{
	return vs_open_arguments(reading, argc, argv) ? diagnose(reading) : NULL;
}

/* A rank's last events lie further back, or a failure's cause may. */
static bool lacks_something(const struct vs_verdict *verdict)
{
	const struct vs_state *state = verdict->graph.state;

	VS_EACH(rank, state->ranks)
		if (rank->unseen && !rank->process->untraced)
			return true;
	if (verdict->findings.len && !verdict->findings.at[0]->is_warning)
		return verdict->findings.at[0]->kind == VS_NO_CAUSE;
	return state->is_troubled || state->has_errors;
}

static void mark_as_quick(struct vs_verdict *verdict)
{
	verdict->is_quick = true;
	VS_BLIND_SPOT(&verdict->coverage, VS_EVENTS_MISSING,
		      "only the latest traffic was read, and a fault that the job outlived may lie "
		      "before; 'verbscope diagnose' reads all");
	VS_EACH(finding, verdict->findings) {
		vs_doubt(*finding, true);
		(*finding)->ruled_out = NULL;
	}
	if (verdict->outcome == VS_HEALTHY)
		verdict->headline = "the job finished, and its latest traffic shows no error";
}

struct vs_verdict *vs_judge_quickly(struct vs_reading *reading, int argc, char **argv,
				    uint64_t most_ns)
{
	uint64_t start = vs_now();

	for (uint64_t bytes = FIRST_BYTES; vs_open_recent(reading, argc, argv, bytes);
	     bytes *= GROWTH) {
		uint64_t began = vs_now(), took;
		struct vs_verdict *verdict = diagnose(reading);

		took = vs_now() - began;
		if (!vs_trace_catalog(reading->trace)->is_cut)
			return verdict;
		if (reading->job->refusal || !lacks_something(verdict) ||
		    vs_now() - start + (began - start) + GROWTH * took > most_ns) {
			mark_as_quick(verdict);
			return verdict;
		}
		vs_verdict_free(verdict);
		vs_close_arguments(reading, 0);
	}
	return NULL;
}
