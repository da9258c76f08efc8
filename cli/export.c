/* `verbscope export`: its options, and where its output goes. */
#include "cli/commands.h"
#include "cli/input.h"
#include "format/layout.h"
#include "inspect/export/draft.h"
#include "inspect/export/formats.h"
#include "inspect/output.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <getopt.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

static const char usage[] =
	"usage: verbscope export [--format perfetto|otf2] -o OUT [OPTION]... TRACE...\n"
	"\n"
	"Convert a trace for other viewers. OUT appears only once it is whole, and nothing is\n"
	"overwritten. Several folders must be those of one job's hosts.\n"
	"An OUT that ends in .json, .json.gz or otf2 needs no --format.\n"
	"\n"
	"  --format perfetto   a JSON file for ui.perfetto.dev, compressed if OUT ends in .gz\n"
	"  --format otf2       a folder for Vampir, ViTE and otf2-print; open OUT/" VS_OTF2_ARCHIVE
	".otf2\n"
	"  -o, --output OUT    what to write; for perfetto, - is standard output\n"
	"  --from T            only from this time since the trace began: 1.5, 250ms or 2m\n"
	"  --to T              only up to this time\n"
	"\n"
	"  verbscope export -o job.json.gz trace\n"
	"  verbscope export --format otf2 --from 1.5s --to 2m -o job-otf2 trace\n";

struct options {
	const char *format, *output;
	struct vs_window window;
	bool is_otf2;
	int argc; /* the traces follow the options */
	char **argv;
};

static const char *format_named_by(const char *output)
{
	if (!fnmatch("@(-|*.json|*.json.gz)", output, FNM_EXTMATCH | FNM_CASEFOLD))
		return "perfetto";
	return fnmatch("*otf2*(/)", output, FNM_EXTMATCH | FNM_CASEFOLD) ? NULL : "otf2";
}

static int check(struct options *options)
{
	options->format = options->format ?: format_named_by(options->output);
	if (!options->format)
		return vs_trouble("export needs --format perfetto or --format otf2, or an -o that "
				  "ends in .json, .json.gz or otf2");
	options->is_otf2 = !strcasecmp(options->format, "otf2");
	if (!options->is_otf2 && strcasecmp(options->format, "perfetto") != 0)
		return vs_trouble("--format takes perfetto or otf2, not '%s'", options->format);
	if (!options->output || !*options->output)
		return vs_trouble("export needs -o and the name of a new %s",
				  options->is_otf2 ? "folder" : "file");
	if (options->is_otf2 && !strcmp(options->output, "-"))
		return vs_trouble("OTF2 is a folder of files, so it cannot go to standard output");
	if (options->window.from > options->window.to)
		return vs_trouble("--from is later than --to");
	return 0;
}

/* Returns -1 after printing the help. */
static int read_options(struct options *options, int argc, char **argv)
{
	static const struct option known[] = {
		{ "format", required_argument, NULL, 'F' },
		{ "output", required_argument, NULL, 'o' },
		{ "from", required_argument, NULL, 'f' },
		{ "to", required_argument, NULL, 't' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	int status = 0, option;

	while (!status && (option = getopt_long(argc, argv, ":o:h", known, NULL)) != -1) {
		switch (option) {
		case 'F':
			options->format = optarg;
			break;
		case 'o':
			options->output = optarg;
			break;
		case 'f':
			status = vs_read_time("--from", optarg, &options->window.from);
			break;
		case 't':
			status = vs_read_time("--to", optarg, &options->window.to);
			break;
		case 'h':
			fputs(usage, stdout);
			return -1;
		default:
			return vs_bad_option(option, argv);
		}
	}
	return status ?: check(options);
}

static int64_t last_event(const struct vs_job *job)
{
	int64_t time = 0;

	VS_EACH(process, job->processes)
		time = MAX(time, (*process)->latest.time);
	return time;
}

/* Takes over `fd`, which is Perfetto's file or OTF2's spool. */
static int convert(const struct options *options, int fd, const char *folder)
{
	struct vs_reading reading;
	int status = VS_EXIT_OK;
	const char *problem;

	if (!vs_open_arguments(&reading, options->argc, options->argv)) {
		close(fd);
		return VS_EXIT_TROUBLE;
	}
	if (options->is_otf2) {
		problem = vs_write_otf2(&reading, options->window, folder, fd);
		close(fd);
	} else {
		problem = vs_write_perfetto(&reading, options->window, fd,
					    !fnmatch("*.gz", options->output, FNM_CASEFOLD));
	}
	for (size_t i = 0; vs_trace_damage(reading.trace, i); i++)
		vs_trouble("%s", vs_trace_damage(reading.trace, i));
	if (problem)
		status = vs_trouble("cannot write %s: %s", options->output, problem);
	else if (!reading.job->refusal && options->window.from > last_event(reading.job) &&
		 !vs_read_event(&reading))
		status = vs_trouble("--from is later than the trace's last event, at %.6f s",
				    (double)last_event(reading.job) / 1e9);
	return vs_close_arguments(&reading, status);
}

static int write_draft(const struct vs_draft *draft, const void *data)
{
	const struct options *options = data;
	char spool[PATH_MAX];
	int fd = open(options->is_otf2 ? vs_path(spool, draft->folder, "spool") : draft->path,
		      O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

	return fd < 0 ? vs_trouble("cannot write %s: %m", options->output)
		      : convert(options, fd, draft->path);
}

static int run(const struct options *options)
{
	struct vs_draft draft = { .name = options->output, .is_folder = options->is_otf2 };
	int status;

	if (!strcmp(options->output, "-"))
		return convert(options, dup(STDOUT_FILENO), NULL);
	status = vs_write_whole(&draft, write_draft, options);
	if (!status && options->is_otf2)
		vs_print_line("%s/" VS_OTF2_ARCHIVE ".otf2", draft.target);
	return status;
}

int vs_export_command(int argc, char **argv)
{
	struct options options = {
		.output = "", .window.to = VS_NEVER, .argc = argc, .argv = argv
	};
	int status = read_options(&options, argc, argv) ?: run(&options);

	return vs_flush_output(status < 0 ? VS_EXIT_OK : status);
}
