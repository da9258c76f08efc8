/* `verbscope attach`: its options. */
#include "record/attach/attach.h"

#include "cli/commands.h"
#include "cli/lines.h"
#include "inspect/output.h"

#include <fnmatch.h>
#include <getopt.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

static const char usage[] =
	"usage: verbscope attach [-o TRACE] [--json] PID\n"
	"       verbscope attach [-o TRACE] [--json] --job ID\n"
	"\n"
	"Explain a job that hangs now, and was not recorded. It samples the ranks' stacks for\n"
	"a second, prints a verdict, and leaves a trace. The job runs on unchanged.\n"
	"PID is that of the launcher, or of any rank, on this host.\n"
	"\n"
	"  --job ID            the ranks on all hosts of this Slurm job, or of its step ID.STEP\n"
	"  -o, --output TRACE  where the trace goes, by default attach-PID; never overwritten.\n"
	"                      With --job, all hosts must share that folder\n"
	"  --json              print the verdict as one JSON document\n"
	"\n"
	"  verbscope attach 12345\n"
	"  verbscope attach -o hang --job 48151 && verbscope stacks hang\n"
	"\n"
	"Exits with 0 if it finds no error, 1 if it finds one, and 2 if it cannot tell.\n";

static const char *trimmed(struct vs_pool *pool, const char *text)
{
	size_t length;

	text += strspn(text, " \t\n");
	for (length = strlen(text); length && strchr(" \t\r\n", text[length - 1]);)
		length--;
	return vs_text(pool, "%.*s", (int)length, text);
}

/* Returns the job's name. */
static const char *read_job(struct vs_pool *pool, struct vs_attach_options *options, int count,
			    char **words)
{
	const char *name = count + (options->job != NULL) == 1 ? options->job ?: *words : NULL;

	if (!name) {
		vs_trouble("attach takes one PID, or --job ID; see 'verbscope attach --help'");
		return NULL;
	}
	name = trimmed(pool, name);
	if (options->job && strlen(name) < 32 &&
	    !fnmatch("+([0-9])?([_+]+([0-9]))?(.+([0-9]))", name, FNM_EXTMATCH))
		return options->job = name;
	if (!options->job && strlen(name) < 10 && !fnmatch("[1-9]*([0-9])", name, FNM_EXTMATCH))
		options->pid = (pid_t)strtol(name, NULL, 10);
	else if (options->job)
		vs_trouble(
			"--job takes the number of a Slurm job, such as 48151, 48151_3 or 48151.0, "
			"not '%s'",
			name);
	else
		vs_trouble("attach takes the number of one process, not '%s'", name);
	return options->pid ? name : NULL;
}

static const char *new_name(struct vs_pool *pool, const char *job)
{
	const char *name = vs_text(pool, "attach-%s", job);

	for (int serial = 2; !access(name, F_OK); serial++)
		name = vs_text(pool, "attach-%s-%d", job, serial);
	return name;
}

static int attach(const struct vs_attach_options *options, bool json)
{
	int status;

	if (!(options->job ? vs_attach_by_slurm : vs_attach_here)(options))
		return VS_EXIT_TROUBLE;
	optind = 0;
	status = vs_diagnose_command(
		3, (char *[]){ "diagnose", json ? "--json" : "--", (char *)options->output, NULL });
	if (!json)
		vs_print_line("For every thread's stack: verbscope stacks %s", options->output);
	return vs_flush_output(status);
}

int vs_attach_command(int argc, char **argv)
{
	static const struct option known[] = { { "job", required_argument, NULL, 'J' },
					       { "output", required_argument, NULL, 'o' },
					       { "json", no_argument, NULL, 'j' },
					       { "help", no_argument, NULL, 'h' },
					       { 0 } };
	struct vs_attach_options options = { .after_part = vs_add_lines };
	struct vs_pool pool = { 0 };
	int status = VS_EXIT_TROUBLE;
	bool json = false;
	const char *job;

	if (argc == 6 && !strcmp(argv[1], "--join")) {
		options =
			(struct vs_attach_options){ argv[5], 0,
						    argv[4], vs_add_lines,
						    argv[2], (unsigned)strtoul(argv[3], NULL, 10) };
		return vs_attach_here(&options) ? VS_EXIT_OK : VS_EXIT_TROUBLE;
	}
	for (int option; (option = getopt_long(argc, argv, ":o:h", known, NULL)) != -1;) {
		if (option == 'h')
			return vs_print_help(usage);
		if (option != 'J' && option != 'o' && option != 'j')
			return vs_bad_option(option, argv);
		if (option == 'o' && (!*optarg || *optarg == '-'))
			return vs_trouble("-o needs a folder for the trace, not '%s'", optarg);
		options.job = option == 'J' ? optarg : options.job;
		options.output = option == 'o' ? optarg : options.output;
		json |= option == 'j';
	}
	job = read_job(&pool, &options, argc - optind, argv + optind);
	if (job) {
		options.output = options.output ?: new_name(&pool, job);
		status = attach(&options, json);
	}
	vs_pool_clear(&pool);
	return status;
}
