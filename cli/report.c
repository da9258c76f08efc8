/* `verbscope report`. */
#include "inspect/report/report.h"
#include "analyzers/core/diagnose.h"
#include "cli/commands.h"
#include "cli/input.h"
#include "inspect/output.h"
#include "replay/symbols/sites.h"

#include <getopt.h>

static const char usage[] =
	"usage: verbscope report -o FILE.html [--force] TRACE...\n"
	"\n"
	"Write one page that needs no network: the verdict, each rank's timeline, who waits for "
	"whom,\n"
	"both ends of the failing connection, queue depths and the rank-to-rank matrix.\n"
	"\n"
	"  -o, --output FILE   where to write it; - is standard output\n"
	"      --force         replace FILE even if it is not an earlier report\n"
	"\n"
	"Exits with 0 once the page is written, whatever its verdict, and else with 2.\n"
	"\n"
	"Examples:\n"
	"  verbscope report -o hang.html trace\n"
	"  verbscope report -o - trace | gzip >hang.html.gz\n";

static json_t *page_json(struct vs_tally *tally, struct vs_tracks *tracks,
			 struct vs_verdict *verdict)
{
	const struct vs_symbols *symbols = tally->job->symbols;
	int64_t end = vs_end_tracks(tracks);
	struct vs_figures *figures = vs_figures_new(tally);
	struct vs_plan plan;
	json_t *data, *notes;

	vs_start_plan(&plan, figures, end);
	data = vs_findings_json(&plan, figures, verdict);
	notes = json_object_get(json_object_get(data, "verdict"), "notes");
	for (size_t i = 0; vs_symbols_problem(symbols, i); i++)
		json_array_append_new(notes, vs_json_text(vs_symbols_problem(symbols, i)));
	vs_add_timeline(data, &plan, tracks);
	vs_plan_clear(&plan);
	vs_figures_free(figures);
	return data;
}

static json_t *read_trace(struct vs_reading *reading)
{
	struct vs_job *job = reading->job;
	struct vs_diagnosis *diagnosis = vs_diagnosis_begin(job, vs_analyzers);
	struct vs_tally *tally = vs_tally_new(job);
	struct vs_tracks *tracks = vs_tracks_new(tally);
	struct vs_verdict *verdict;
	json_t *data;

	for (const struct vs_event *event; (event = vs_read_event(reading));) {
		vs_expect_event(tracks, event);
		vs_job_apply(job, event);
		if (vs_tally_event(tally, event))
			vs_track_event(tracks, event);
	}
	vs_read_to_the_end(reading);
	for (size_t i = 0; vs_trace_damage(reading->trace, i); i++)
		vs_diagnosis_damage(diagnosis, vs_trace_damage(reading->trace, i));
	verdict = vs_diagnosis_end(diagnosis);
	data = page_json(tally, tracks, verdict);
	vs_tracks_free(tracks);
	vs_verdict_free(verdict);
	return data;
}

static int run(const char *path, int argc, char **argv)
{
	struct vs_reading reading;
	json_t *data;
	bool is_well;

	if (!vs_open_arguments(&reading, argc, argv))
		return VS_EXIT_TROUBLE;
	data = read_trace(&reading);
	is_well =
		vs_close_arguments(&reading, VS_EXIT_OK) == VS_EXIT_OK && vs_save_page(path, data);
	json_decref(data);
	return is_well ? VS_EXIT_OK : VS_EXIT_TROUBLE;
}

int vs_report_command(int argc, char **argv)
{
	static const struct option known[] = { { "output", required_argument, NULL, 'o' },
					       { "force", no_argument, NULL, 'f' },
					       { "help", no_argument, NULL, 'h' },
					       { 0 } };
	const char *path = "";
	bool force = false;

	for (int option; (option = getopt_long(argc, argv, ":o:h", known, NULL)) != -1;) {
		if (option == 'o') {
			path = optarg;
		} else if (option == 'f') {
			force = true;
		} else if (option == 'h') {
			return vs_print_help(usage);
		} else {
			return vs_bad_option(option, argv);
		}
	}
	if (!*path)
		return vs_trouble("report needs -o FILE.html; see 'verbscope report --help'");
	return vs_may_save(path, force) ? run(path, argc, argv) : VS_EXIT_TROUBLE;
}
