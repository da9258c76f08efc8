/* `verbscope stacks`. */
#include "cli/commands.h"
#include "cli/input.h"
#include "inspect/output.h"
#include "inspect/progress.h"
#include "inspect/stacks/tree.h"
#include "replay/model/processes.h"

#include <getopt.h>

/* The text for a job of more ranks is bounded. */
#define FEW_RANKS 32
#define MAX_BRANCHES 8
#define MAX_FRAMES 160

static const char usage[] =
	"usage: verbscope stacks [--all] [--json] TRACE...\n"
	"\n"
	"Print the stack of every thread as of its latest capture, outermost frame first.\n"
	"Equal stacks are merged, and the rarest come first.\n"
	"\n"
	"  --all       add the frames inside MPI and the C library\n"
	"  --json      print one JSON document\n"
	"\n"
	"  verbscope stacks trace\n"
	"  verbscope snapshot trace && verbscope stacks --all trace\n"
	"\n"
	"Exits with 0, or with 2 if the trace has no capture or cannot be read.\n";

static int print(const struct vs_job *job, bool is_whole, bool json)
{
	struct vs_stack_tree tree;
	int status = VS_EXIT_OK;

	vs_make_stack_tree(&tree, job, is_whole);
	if (vs_count_ranks(job) > FEW_RANKS)
		vs_prune_stack_tree(&tree, MAX_BRANCHES, MAX_FRAMES);
	if (!tree.root.children.len)
		status = vs_trouble(
			"the trace has no stacks; 'verbscope snapshot', 'attach' and the "
			"time limits of 'record' capture them");
	else if (json)
		vs_print_json(json_pack("{s:i, s:o}", "schema", 1, "branches",
					vs_stack_tree_json(&tree)));
	else
		vs_print_stack_tree(&tree);
	vs_stack_tree_clear(&tree);
	for (size_t i = 0; vs_symbols_problem(job->symbols, i); i++)
		vs_trouble("%s", vs_symbols_problem(job->symbols, i));
	return status;
}

int vs_stacks_command(int argc, char **argv)
{
	static const struct option known[] = { { "all", no_argument, NULL, 'a' },
					       { "json", no_argument, NULL, 'j' },
					       { "help", no_argument, NULL, 'h' },
					       { 0 } };
	bool is_whole = false, json = false;
	struct vs_reading reading;
	int status = VS_EXIT_OK;

	for (int option; (option = getopt_long(argc, argv, ":h", known, NULL)) != -1;) {
		if (option == 'h')
			return vs_print_help(usage);
		if (option != 'a' && option != 'j')
			return vs_bad_option(option, argv);
		is_whole |= option == 'a';
		json |= option == 'j';
	}
	/* Stacks are set-up events, which are all read. */
	if (!vs_open_recent(&reading, argc, argv, 1))
		return VS_EXIT_TROUBLE;
	vs_read_to_the_end(&reading);
	vs_end_progress();
	for (size_t i = 0; vs_trace_damage(reading.trace, i); i++)
		vs_trouble("%s", vs_trace_damage(reading.trace, i));
	if (!reading.job->refusal)
		status = print(reading.job, is_whole, json);
	return vs_flush_output(vs_close_arguments(&reading, status));
}
