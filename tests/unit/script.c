#include "tests/unit/script.h"

#include "analyzers/core/diagnose.h"
#include "inspect/verdict/verdict.h"
#include "replay/model/describe.h"
#include "replay/model/hosts.h"
#include "tests/unit/draft.h"
#include "tests/unit/shuffle.h"

#include <string.h>

struct vs_script {
	struct vs_job *job;
	struct vs_diagnosis *diagnosis;
	const struct vs_analyzer **analyzers;
	struct vs_host host;
};

struct vs_script *vs_script_new(int ranks, unsigned order_seed)
{
	struct vs_script *script = VS_NEW(struct vs_script);
	struct vs_event first = { .id = VS_EV_process_start };

	script->analyzers = vs_shuffled_analyzers(order_seed);
	script->job = vs_job_new();
	for (int rank = 0; rank < ranks; rank++) {
		first.as.process_start = (struct vs_ev_process_start){
			.host = "node", .pid = VS_FIRST_PID + rank, .rank = rank, .ranks = ranks
		};
		vs_job_add_source(script->job, &first);
	}
	first = (struct vs_event){ .id = VS_EV_record_start, .as.record_start.host = "node" };
	vs_job_add_source(script->job, &first);
	vs_job_begin(script->job);
	script->diagnosis = vs_diagnosis_begin(script->job, script->analyzers);
	return script;
}

/* Describing each event and taking its footprint cost little, and put that code under test too. */
static void apply(struct vs_script *script, const struct draft *draft)
{
	struct vs_pool pool = { 0 };

	vs_open_footprint = &(struct vs_footprint){ 0 };
	vs_job_apply(script->job, &draft->event);
	vs_open_footprint = NULL;
	vs_describe(&pool, script->job, &draft->event);
	vs_pool_clear(&pool);
}

bool vs_script_event(struct vs_script *script, int source, int64_t time, uint32_t lost,
		     uint32_t dropped, const char *line)
{
	struct draft draft = { .event = { .source = (size_t)source,
					  .time = time,
					  .lost = lost,
					  .wrapped = dropped } };
	char *words = vs_strdup(line);
	bool known = draft_parse(&draft, words);

	if (known && draft.event.id == VS_EV_port_counter)
		VS_EACH(process, script->job->processes)
			(*process)->part = &script->host;
	if (known)
		apply(script, &draft);
	free(words);
	return known;
}

static uint64_t odd_number(unsigned *seed)
{
	static const int64_t extremes[] = { -1,	     INT32_MAX, VS_ANY,	  VS_PROC_NULL,
					    VS_ROOT, INT64_MAX, INT64_MIN };
	int choice = rand_r(seed) % 16;

	if (choice)
		return choice == 1 ? rand_r(seed) % 256 : rand_r(seed) % 4;
	return (uint64_t)extremes[(size_t)rand_r(seed) % VS_COUNT(extremes)];
}

void vs_script_noise(struct vs_script *script, int64_t time, unsigned *seed)
{
	struct draft draft = { .event = { .time = time, .lost = rand_r(seed) % 64 == 0 } };
	const struct vs_process *process;

	draft.event.source = (size_t)rand_r(seed) % script->job->processes.len;
	process = script->job->processes.at[draft.event.source];
	if (process->is_silent)
		return;
	draft_begin(&draft, rand_r(seed) % VS_EVENT_IDS);
	for (const struct vs_field *field = vs_event_fields(draft.event.id); field->name; field++) {
		int count = field->shape == VS_FIELD_SEQUENCE ? rand_r(seed) % 7
							      : field->shape == VS_FIELD_INTEGER;
		bool is_pid = !strcmp(field->name, "pid");

		while (count--)
			draft_store(&draft, field, odd_number(seed) + (is_pid ? VS_FIRST_PID : 0));
		if (!strcmp(field->name, "function"))
			draft_store(&draft, field, (uint64_t)rand_r(seed) % 64);
	}
	draft.event.as.head.tid = process->pid;
	if (rand_r(seed) % 2)
		draft.event.as.head.call = draft.event.as.head.seq;
	apply(script, &draft);
}

char *vs_script_diagnose(struct vs_script *script, int64_t live_until)
{
	struct vs_verdict *verdict;
	json_t *document;
	char *text;

	vs_job_finish(script->job, live_until);
	verdict = vs_diagnosis_end(script->diagnosis);
	document = vs_verdict_json(verdict);
	json_object_set_new(document, "graph", vs_causal_graph_json(verdict));
	text = json_dumps(document, 0);
	json_decref(document);
	vs_verdict_free(verdict);
	vs_job_free(script->job);
	free(script->analyzers);
	vs_map_clear(&script->host.counters, free);
	free(script);
	return text;
}
