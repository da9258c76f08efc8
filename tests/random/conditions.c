#include "tests/random/conditions.h"

#include "analyzers/core/diagnose.h"
#include "inspect/verdict/verdict.h"
#include "replay/reading.h"
#include "tests/unit/shuffle.h"
#include "tracepoints/schema.h"

static json_t *apply_most(struct vs_reading *reading, unsigned seed)
{
	uint32_t *dropped = vs_alloc(vs_trace_sources(reading->trace), sizeof(*dropped));
	json_t *traffic = json_array();

	for (const struct vs_event *whole; (whole = vs_trace_next(reading->trace));) {
		const struct vs_process *process = reading->job->processes.at[whole->source];
		bool is_traffic = !vs_event_is_setup(whole->id) && !process->is_recorder;
		bool is_lost = is_traffic && !(rand_r(&seed) % 10);
		struct vs_event event = *whole;

		event.lost += dropped[event.source];
		dropped[event.source] = is_lost ? event.lost + 1 : 0;
		if (is_traffic && event.time <= reading->job->ended_from_outside)
			json_array_append_new(traffic, json_pack("[i, I, i]", process->rank,
								 (json_int_t)event.time, is_lost));
		if (!is_lost)
			vs_job_apply(reading->job, &event);
	}
	free(dropped);
	return traffic;
}

char *vs_diagnose_under(const char *path, unsigned loss_seed, unsigned order_seed)
{
	struct vs_pool pool = { 0 };
	const char *problem;
	struct vs_trace *trace =
		vs_trace_open((char *[]){ (char *)path }, 1, NULL, 0, &pool, &problem);
	const struct vs_analyzer **analyzers;
	struct vs_diagnosis *diagnosis;
	struct vs_verdict *verdict;
	struct vs_reading reading;
	json_t *document, *traffic;
	char *text;

	vs_pool_clear(&pool);
	if (!trace)
		return NULL;
	vs_start_reading(&reading, trace);
	analyzers = vs_shuffled_analyzers(order_seed);
	diagnosis = vs_diagnosis_begin(reading.job, analyzers);
	traffic = loss_seed ? apply_most(&reading, loss_seed) : json_null();
	vs_read_to_the_end(&reading);
	verdict = vs_diagnosis_end(diagnosis);
	document = vs_verdict_json(verdict);
	json_object_set_new(document, "traffic", traffic);
	text = json_dumps(document, 0);
	json_decref(document);
	vs_verdict_free(verdict);
	vs_end_reading(&reading);
	free(analyzers);
	return text;
}
