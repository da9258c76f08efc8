/* `verbscope diagnose`. */
#include "cli/commands.h"
#include "cli/input.h"
#include "cli/judging.h"
#include "cli/parallel.h"
#include "inspect/output.h"
#include "inspect/verdict/verdict.h"
#include "record/record.h"

#include <getopt.h>
#include <string.h>

static const char usage[] =
	"usage: verbscope diagnose [OPTION]... TRACE...\n"
	"\n"
	"Name the root cause of a hang or a failure. The job may still be running.\n"
	"Several folders must be those of one job's hosts. Under mpirun or srun, the processes\n"
	"share out the decoding.\n"
	"\n"
	"  --json      print one JSON document\n"
	"  --why       add the whole causal graph, with the reason for each edge\n"
	"  --quick     read only the end of a long trace, and more only if the verdict needs it\n"
	"  --hosts     print only the hosts that are at fault, as a list for sbatch --exclude\n"
	"  --mpi       join the launcher's other processes, even from inside a script or a tool\n"
	"\n"
	"  verbscope diagnose trace\n"
	"  verbscope diagnose --json trace >verdict.json\n"
	"  mpirun -n 4 verbscope diagnose trace\n"
	"\n"
	"Exits with 0 if it finds no error, 1 if it finds one, and 2 if it cannot tell.\n";

static int status_of(const struct vs_verdict *verdict)
{
	if (verdict->outcome == VS_UNKNOWN)
		return VS_EXIT_TROUBLE;
	return verdict->findings.len && !verdict->findings.at[0]->is_warning ? VS_EXIT_FINDING
									     : VS_EXIT_OK;
}

struct options {
	bool json, why, quick, hosts, mpi;
};

static void print(struct vs_verdict *verdict, struct options options)
{
	json_t *document;

	if (options.hosts) {
		vs_print_guilty_hosts(verdict);
	} else if (!options.json) {
		vs_print_verdict(verdict);
		if (options.why)
			vs_print_graph(verdict);
	} else {
		document = vs_verdict_json(verdict);
		if (options.why)
			json_object_set_new(document, "graph", vs_causal_graph_json(verdict));
		vs_print_json(document);
	}
}

static int run(int argc, char **argv, const void *data)
{
	const struct options options = *(const struct options *)data;
	struct vs_reading reading;
	struct vs_verdict *verdict = options.quick
					     ? vs_judge_quickly(&reading, argc, argv, UINT64_MAX)
					     : vs_judge(&reading, argc, argv);
	int status;

	if (!verdict)
		return VS_EXIT_TROUBLE;
	status = status_of(verdict);
	if (!reading.job->refusal)
		print(verdict, options);
	vs_verdict_free(verdict);
	return vs_flush_output(vs_close_arguments(&reading, status));
}

int vs_diagnose_command(int argc, char **argv)
{
	static const struct option known[] = {
		{ "json", no_argument, NULL, 'j' },
		{ "why", no_argument, NULL, 'w' },
		{ "quick", no_argument, NULL, 'q' },
		{ "hosts", no_argument, NULL, 'H' },
		{ "mpi", no_argument, NULL, 'm' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	struct options options = { 0 };

	if ((argc == 3 || argc == 4) && !strcmp(argv[1], VS_FOR_LOG))
		return vs_log_command(argv[2], argv[3]);
	for (int option; (option = getopt_long(argc, argv, ":h", known, NULL)) != -1;) {
		if (option == 'h')
			return vs_print_help(usage);
		if (!strchr("jwqHm", option))
			return vs_bad_option(option, argv);
		options.json |= option == 'j';
		options.why |= option == 'w';
		options.quick |= option == 'q';
		options.hosts |= option == 'H';
		options.mpi |= option == 'm';
	}
	if (options.hosts && (options.json || options.why))
		return vs_trouble(
			"--hosts prints only a list, so it does not go with --json or --why");
	return vs_read_in_parallel(run, argc, argv, &options, options.mpi);
}
