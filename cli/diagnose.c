/* `verbscope diagnose`. */
#include "analyzers/diagnose.h"

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/report.h"
#include "replay/sites.h"

#include <getopt.h>

static const char usage[] =
	"usage: verbscope diagnose [--json] TRACE\n"
	"\n"
	"Name the root cause of a hang or a failure. The job may still be running.\n"
	"\n"
	"  --json      print one JSON document\n"
	"\n"
	"Exits with 0 if it finds no error, 1 if it finds one, and 2 if it cannot tell.\n";

static struct vs_verdict *diagnose(struct vs_trace *trace, struct vs_job *job)
{
	struct vs_diagnosis *diagnosis = vs_diagnosis_begin(job);
	struct vs_verdict *verdict;

	for (const struct vs_event *event; (event = vs_trace_next(trace));)
		vs_job_apply(job, event);
	vs_job_finish(job, vs_trace_live_until(trace));
	for (size_t i = 0; vs_trace_damage(trace, i); i++)
		vs_diagnosis_damage(diagnosis, vs_trace_damage(trace, i));
	verdict = vs_diagnosis_end(diagnosis);
	/* Programs are opened when a line is first asked for, and only then found wanting. */
	VS_EACH(finding, verdict->findings) {
		VS_EACH(item, (*finding)->evidence)
			vs_site_of(&item->at);
	}
	for (size_t i = 0; vs_symbols_problem(job->symbols, i); i++)
		VS_PUSH(verdict->notes, vs_symbols_problem(job->symbols, i));
	return verdict;
}

static int status_of(const struct vs_verdict *verdict)
{
	if (verdict->outcome == VS_UNKNOWN)
		return VS_EXIT_TROUBLE;
	return verdict->findings.len && !verdict->findings.at[0]->is_warning ? VS_EXIT_FINDING
									     : VS_EXIT_OK;
}

static int run(struct vs_trace *trace, bool json)
{
	struct vs_job *job = vs_job_for(trace);
	struct vs_verdict *verdict = diagnose(trace, job);
	int status = status_of(verdict);

	if (json) {
		json_t *document = vs_verdict_json(verdict);

		json_dumpf(document, stdout, JSON_INDENT(2));
		putchar('\n');
		json_decref(document);
	} else {
		vs_print_verdict(verdict);
	}
	vs_verdict_free(verdict);
	vs_job_free(job);
	vs_trace_close(trace);
	return vs_flush_output(status);
}

int vs_diagnose_command(int argc, char **argv)
{
	static const struct option known[] = { { "json", no_argument, NULL, 'j' },
					       { "help", no_argument, NULL, 'h' },
					       { 0 } };
	struct vs_trace *trace;
	bool json = false;

	for (int option; (option = getopt_long(argc, argv, ":h", known, NULL)) != -1;) {
		if (option == 'h') {
			fputs(usage, stdout);
			return vs_flush_output(VS_EXIT_OK);
		}
		if (option != 'j')
			return vs_bad_option(option, argv);
		json = true;
	}
	trace = vs_open_argument(argc, argv);
	return trace ? run(trace, json) : VS_EXIT_TROUBLE;
}
