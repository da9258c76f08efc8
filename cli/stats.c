/* `verbscope stats`. */
#include "cli/commands.h"
#include "cli/input.h"
#include "inspect/output.h"
#include "inspect/progress.h"
#include "inspect/stats/figures.h"

#include <getopt.h>

#define ROWS_SHOWN 10

static const char usage[] =
	"usage: verbscope stats [--all] [--json] TRACE...\n"
	"\n"
	"Count a job's calls, messages and bytes, and the transports that carried them. Show its\n"
	"latencies, how full its queues got, how often it registered memory, who sent what to\n"
	"whom, and which rank keeps the others waiting.\n"
	"\n"
	"  --all       print every row, not just each table's first 10\n"
	"  --json      print one JSON document, with every row\n"
	"\n"
	"Examples:\n"
	"  verbscope stats trace\n"
	"  verbscope stats --json trace >figures.json\n";

static int run(struct vs_reading *reading, bool json, size_t rows)
{
	struct vs_tally *tally = vs_tally_new(reading->job);
	struct vs_figures *figures;

	for (const struct vs_event *event; (event = vs_read_event(reading));) {
		vs_job_apply(reading->job, event);
		vs_tally_event(tally, event);
	}
	vs_read_to_the_end(reading);
	figures = vs_figures_new(tally);
	for (size_t i = 0; vs_trace_damage(reading->trace, i); i++)
		VS_PUSH(figures->notes, vs_trace_damage(reading->trace, i));
	vs_end_progress();
	if (!reading->job->refusal && json)
		vs_write_figures_json(stdout, figures);
	else if (!reading->job->refusal)
		vs_print_figures(figures, rows);
	vs_figures_free(figures);
	return vs_flush_output(vs_close_arguments(reading, VS_EXIT_OK));
}

int vs_stats_command(int argc, char **argv)
{
	static const struct option known[] = { { "all", no_argument, NULL, 'a' },
					       { "json", no_argument, NULL, 'j' },
					       { "help", no_argument, NULL, 'h' },
					       { 0 } };
	struct vs_reading reading;
	size_t rows = ROWS_SHOWN;
	bool json = false;

	for (int option; (option = getopt_long(argc, argv, ":h", known, NULL)) != -1;) {
		switch (option) {
		case 'a':
			rows = SIZE_MAX;
			break;
		case 'j':
			json = true;
			break;
		case 'h':
			return vs_print_help(usage);
		default:
			return vs_bad_option(option, argv);
		}
	}
	return vs_open_arguments(&reading, argc, argv) ? run(&reading, json, rows)
						       : VS_EXIT_TROUBLE;
}
