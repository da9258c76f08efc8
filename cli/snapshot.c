/* `verbscope snapshot`. */
#include "cli/commands.h"
#include "inspect/output.h"
#include "record/record.h"

#include <getopt.h>

static const char usage[] =
	"usage: verbscope snapshot TRACE\n"
	"\n"
	"Capture the state of the job that is being recorded in TRACE, on all its hosts,\n"
	"and let it run on. Returns once the capture is in the trace.\n"
	"\n"
	"  verbscope snapshot trace && verbscope diagnose trace\n"
	"\n"
	"Exits with 0, or with 2 if no job is running or a host does not answer.\n";

int vs_snapshot_command(int argc, char **argv)
{
	static const struct option known[] = { { "help", no_argument, NULL, 'h' }, { 0 } };
	int option = getopt_long(argc, argv, ":h", known, NULL);

	if (option == 'h')
		return vs_print_help(usage);
	if (option != -1)
		return vs_bad_option(option, argv);
	if (argc - optind != 1)
		return vs_trouble(
			"snapshot takes one trace, and got %d; see 'verbscope snapshot --help'",
			argc - optind);
	return vs_snapshot(argv[optind]) ? VS_EXIT_OK : VS_EXIT_TROUBLE;
}
