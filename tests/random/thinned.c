#include "tests/random/thinned.h"

#include "analyzers/core/diagnose.h"
#include "inspect/verdict/verdict.h"
#include "replay/reading.h"
#include "tracepoints/schema.h"

static void apply_most(struct vs_trace *trace, struct vs_job *job, unsigned seed)
{
	uint32_t *dropped = vs_alloc(vs_trace_sources(trace), sizeof(*dropped));

	for (const struct vs_event *whole; (whole = vs_trace_next(trace));) {
		struct vs_event event = *whole;

		event.lost += dropped[event.source];
		dropped[event.source] = 0;
		if (!vs_event_is_setup(event.id) && !(rand_r(&seed) % 10))
			dropped[event.source] = event.lost + 1;
		else
			vs_job_apply(job, &event);
	}
	free(dropped);
}

char *vs_diagnose_thinned(const char *path, unsigned seed)
{
	struct vs_pool pool = { 0 };
	const char *problem;
	struct vs_trace *trace =
		vs_trace_open((char *[]){ (char *)path }, 1, NULL, &pool, &problem);
	struct vs_diagnosis *diagnosis;
	struct vs_verdict *verdict;
	struct vs_reading reading;
	json_t *document;
	char *text;

	vs_pool_clear(&pool);
	if (!trace)
		return NULL;
	vs_start_reading(&reading, trace);
	diagnosis = vs_diagnosis_begin(reading.job);
	apply_most(trace, reading.job, seed);
	vs_job_finish(reading.job, -1);
	verdict = vs_diagnosis_end(diagnosis);
	document = vs_verdict_json(verdict);
	text = json_dumps(document, 0);
	json_decref(document);
	vs_verdict_free(verdict);
	vs_end_reading(&reading);
	return text;
}
