/* `verbscope stats`. */
#include "cli/commands.h"
#include "cli/input.h"
#include "inspect/output.h"
#include "inspect/progress.h"
#include "inspect/stats/comparison.h"
#include "replay/model/processes.h"

#include <getopt.h>

#define ROWS_SHOWN 10

static const char usage[] =
	"usage: verbscope stats [OPTION]... TRACE...\n"
	"       verbscope stats [OPTION]... --compare A B\n"
	"\n"
	"Count a job's calls, messages and bytes, and the transports that carried them. Show its\n"
	"latencies, how full its queues got, how often it registered memory, who sent what to\n"
	"whom, which rank keeps the others waiting, and between which lines it spends its time.\n"
	"\n"
	"  --rank R    only these ranks: 3, or a list such as 0,4-7\n"
	"  --from T    only from this time since the trace began: 1.5, 250ms or 2m\n"
	"  --to T      only up to this time\n"
	"  --compare   show what changed from trace A to trace B, by rank and by source line\n"
	"  --all       print every row, not just each table's first 10\n"
	"  --json      print one JSON document, with every row\n"
	"\n"
	"Examples:\n"
	"  verbscope stats trace\n"
	"  verbscope stats --rank 0-3 --from 1.5s --to 2m trace\n"
	"  verbscope stats --compare fast slow\n"
	"  verbscope stats --json trace >figures.json\n";

struct options {
	struct vs_selection selection;
	size_t rows;
	bool json, compares;
};

/* Returns -1 after printing the help. */
static int read_options(struct options *options, int argc, char **argv)
{
	static const struct option known[] = {
		{ "rank", required_argument, NULL, 'r' }, { "from", required_argument, NULL, 'f' },
		{ "to", required_argument, NULL, 't' },	  { "compare", no_argument, NULL, 'c' },
		{ "all", no_argument, NULL, 'a' },	  { "json", no_argument, NULL, 'j' },
		{ "help", no_argument, NULL, 'h' },	  { 0 },
	};
	struct vs_selection *selection = &options->selection;
	int status = 0;

	for (int option; !status && (option = getopt_long(argc, argv, ":h", known, NULL)) != -1;) {
		if (option == 'r')
			status = vs_read_ranks(&selection->ranks, "--rank", optarg);
		else if (option == 'f')
			status = vs_read_time("--from", optarg, &selection->from);
		else if (option == 't')
			status = vs_read_time("--to", optarg, &selection->to);
		else if (option == 'c')
			options->compares = true;
		else if (option == 'a')
			options->rows = SIZE_MAX;
		else if (option == 'j')
			options->json = true;
		else if (option == 'h')
			status = (fputs(usage, stdout), -1);
		else
			status = vs_bad_option(option, argv);
	}
	if (!status && selection->from > selection->to)
		return vs_trouble("--from is later than --to");
	if (!status && options->compares && argc - optind != VS_RUNS)
		return vs_trouble("--compare takes two traces, not %d", argc - optind);
	return status;
}

static struct vs_figures *count(const struct options *options, struct vs_reading *reading)
{
	struct vs_tally *tally = vs_tally_new(reading->job);
	struct vs_figures *figures;

	tally->selection = options->selection;
	for (const struct vs_event *event; (event = vs_read_event(reading));) {
		vs_job_apply(reading->job, event);
		vs_tally_event(tally, event);
	}
	vs_read_to_the_end(reading);
	figures = vs_figures_new(tally);
	for (size_t i = 0; vs_trace_damage(reading->trace, i); i++)
		VS_PUSH(figures->notes, vs_trace_damage(reading->trace, i));
	return figures;
}

/* Trouble if the trace has nothing of what was asked for. A refusal is told of when it is closed.
 */
static int check(const struct options *options, struct vs_figures *figures, const char *trace)
{
	const struct vs_job *job = figures->tally->job;

	if (job->refusal)
		return VS_EXIT_TROUBLE;
	if (options->selection.from > job->now)
		return vs_trouble("--from is past the end of %s, which lasts %s", trace,
				  vs_duration(&figures->pool, job->now));
	if (options->selection.ranks.len && !figures->tables[VS_TABLE_RANKS].items.len)
		return vs_trouble("--rank names no rank of %s, which has %s", trace,
				  vs_counted(&figures->pool, vs_count_ranks(job), "rank"));
	return VS_EXIT_OK;
}

static int show(const struct options *options, int argc, char **argv)
{
	struct vs_figures *figures;
	struct vs_reading reading;
	int status;

	if (!vs_open_arguments(&reading, argc, argv))
		return VS_EXIT_TROUBLE;
	figures = count(options, &reading);
	vs_end_progress();
	status = check(options, figures, argv[optind]);
	if (!status && options->json)
		vs_write_figures_json(stdout, figures);
	else if (!status)
		vs_print_figures(figures, options->rows);
	vs_figures_free(figures);
	return vs_close_arguments(&reading, status);
}

/* Takes the next word of the command line for its trace. */
static int add_run(const struct options *options, struct vs_comparison *comparison, int run,
		   char **argv)
{
	const char *trace = argv[optind];
	struct vs_figures *figures;
	struct vs_reading reading;
	int status;

	if (!vs_open_arguments(&reading, optind + 1, argv))
		return VS_EXIT_TROUBLE;
	optind++;
	figures = count(options, &reading);
	status = check(options, figures, trace);
	vs_add_run(comparison, run, trace, figures);
	vs_figures_free(figures);
	return vs_close_arguments(&reading, status);
}

static int compare(const struct options *options, char **argv)
{
	struct vs_comparison comparison = { 0 };
	int status = 0;

	vs_expect_readings(VS_RUNS);
	for (int run = 0; run < VS_RUNS && !status; run++)
		status = add_run(options, &comparison, run, argv);
	vs_end_progress();
	vs_compare_runs(&comparison);
	if (!status && options->json)
		vs_write_comparison_json(stdout, &comparison);
	else if (!status)
		vs_print_comparison(&comparison, options->rows);
	vs_comparison_clear(&comparison);
	return status;
}

int vs_stats_command(int argc, char **argv)
{
	struct options options = { .selection.to = VS_NEVER, .rows = ROWS_SHOWN };
	int status = read_options(&options, argc, argv);

	if (!status)
		status = options.compares ? compare(&options, argv) : show(&options, argc, argv);
	free(options.selection.ranks.at);
	return vs_flush_output(status < 0 ? VS_EXIT_OK : status);
}
