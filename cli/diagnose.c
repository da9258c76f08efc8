/* `verbscope diagnose`. */
#include "analyzers/core/diagnose.h"

#include "cli/commands.h"
#include "cli/input.h"
#include "inspect/output.h"
#include "inspect/progress.h"
#include "inspect/verdict/verdict.h"
#include "replay/symbols/sites.h"

#include <getopt.h>

static const char usage[] =
	"usage: verbscope diagnose [--json] [--why] TRACE...\n"
	"\n"
	"Name the root cause of a hang or a failure. The job may still be running.\n"
	"Several folders must be those of one job's hosts.\n"
	"\n"
	"  --json      print one JSON document\n"
	"  --why       add the whole causal graph, with the reason for each edge\n"
	"\n"
	"  verbscope diagnose trace\n"
	"  verbscope diagnose --json trace >verdict.json\n"
	"\n"
	"Exits with 0 if it finds no error, 1 if it finds one, and 2 if it cannot tell.\n";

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

static int status_of(const struct vs_verdict *verdict)
{
	if (verdict->outcome == VS_UNKNOWN)
		return VS_EXIT_TROUBLE;
	return verdict->findings.len && !verdict->findings.at[0]->is_warning ? VS_EXIT_FINDING
									     : VS_EXIT_OK;
}

struct options {
	bool json, why;
};

static void print(struct vs_verdict *verdict, struct options options)
{
	json_t *document;

	if (!options.json) {
		vs_print_verdict(verdict);
		if (options.why)
			vs_print_graph(verdict);
		return;
	}
	document = vs_verdict_json(verdict);
	if (options.why)
		json_object_set_new(document, "graph", vs_causal_graph_json(verdict));
	vs_end_progress();
	json_dumpf(document, stdout, JSON_INDENT(2));
	putchar('\n');
	json_decref(document);
}

static int run(struct vs_reading *reading, struct options options)
{
	struct vs_verdict *verdict = diagnose(reading);
	int status = status_of(verdict);

	if (!reading->job->refusal)
		print(verdict, options);
	vs_verdict_free(verdict);
	return vs_flush_output(vs_close_arguments(reading, status));
}

int vs_diagnose_command(int argc, char **argv)
{
	static const struct option known[] = { { "json", no_argument, NULL, 'j' },
					       { "why", no_argument, NULL, 'w' },
					       { "help", no_argument, NULL, 'h' },
					       { 0 } };
	struct vs_reading reading;
	struct options options = { 0 };

	for (int option; (option = getopt_long(argc, argv, ":h", known, NULL)) != -1;) {
		if (option == 'h')
			return vs_print_help(usage);
		if (option != 'j' && option != 'w')
			return vs_bad_option(option, argv);
		options.json |= option == 'j';
		options.why |= option == 'w';
	}
	return vs_open_arguments(&reading, argc, argv) ? run(&reading, options) : VS_EXIT_TROUBLE;
}
