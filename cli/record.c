/* `verbscope record`: its options. */
#include "record/record.h"
#include "base/environment.h"
#include "base/values.h"
#include "cli/commands.h"
#include "cli/lines.h"
#include "cli/soft.h"
#include "inspect/output.h"
#include "record/auto.h"
#include "record/space.h"
#include "record/support.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
	"usage: verbscope record -o TRACE [OPTION]... -- COMMAND...\n"
	"Run COMMAND and record its MPI and RDMA calls in the new folder TRACE.\n"
	"\n"
	"  -o, --output TRACE    where the trace goes; never overwritten\n"
	"      --timeout S       capture the ranks' state and end the job after S\n"
	"      --hang-timeout S  the same, once ranks have waited for S and no thread\n"
	"                        can release them; if one still could, take a snapshot,\n"
	"                        say who waits for whom, and let the job run\n"
	"      --stall-timeout S\n"
	"                        end the job in that case too\n"
	"      --on-hang CMD     once the job is found to hang, run CMD by the shell,\n"
	"                        with the verdict's JSON on its standard input\n"
	"      --grace S         time from SIGTERM to SIGKILL when ending the job\n"
	"                        (3s; 25s when record itself got SIGTERM)\n"
	"      --ring SIZE       keep only each rank's latest SIZE of traffic; or with\n"
	"                        'off' everything (else 1 GiB for each host)\n"
	"      --lossless        keep everything, and let a rank wait briefly for that\n"
	"      --skip LAYERS     leave these alone: any of ucx,libfabric,nccl\n"
	"      --keep-arguments  put COMMAND's arguments into the trace\n"
	"      --best-effort     run the job untraced if it cannot be traced\n"
	"      --soft            give the job a software RDMA device\n" VS_SOFT_HELP
	"  -h, --help            show this\n"
	"\n"
	"S is like 6, 0.5, 500ms or 1h30m, or as Slurm has it: 10:00, 1-00:00:00.\n"
	"SIZE is like 512K or 64M.\n"
	"\n"
	"If the job fails, or has hung for 60 s, the verdict goes to standard error.\n"
	"\n"
	"  verbscope record -o t --hang-timeout 30 -- mpirun -n 4 ./app\n"
	"  srun verbscope record -o t -- ./app\n"
	"\n"
	"Exits with COMMAND's status; 124 if it ended the job; 125 if it could not trace;\n"
	"126 if COMMAND could not be run; 127 if it was not found.\n";

#define PATIENCE_NS (60 * VS_SECOND)
#define AUTO_RING (4 * VS_MIB)

enum {
	TIMEOUT = 256,
	HANG_TIMEOUT,
	STALL_TIMEOUT,
	KEEP_ARGUMENTS,
	ON_HANG,
	GRACE,
	RING,
	LOSSLESS,
	SKIP,
	BEST_EFFORT,
	SOFT,
	FAULT,
	IWARP,
	MLX5
};

static const struct option long_options[] = {
	{ "output", required_argument, NULL, 'o' },
	{ "timeout", required_argument, NULL, TIMEOUT },
	{ "hang-timeout", required_argument, NULL, HANG_TIMEOUT },
	{ "stall-timeout", required_argument, NULL, STALL_TIMEOUT },
	{ "keep-arguments", no_argument, NULL, KEEP_ARGUMENTS },
	{ "on-hang", required_argument, NULL, ON_HANG },
	{ "grace", required_argument, NULL, GRACE },
	{ "ring", required_argument, NULL, RING },
	{ "lossless", no_argument, NULL, LOSSLESS },
	{ "skip", required_argument, NULL, SKIP },
	{ "best-effort", no_argument, NULL, BEST_EFFORT },
	{ "soft", no_argument, NULL, SOFT },
	{ "fault", required_argument, NULL, FAULT },
	{ "iwarp", no_argument, NULL, IWARP },
	{ "mlx5", no_argument, NULL, MLX5 },
	{ "help", no_argument, NULL, 'h' },
	{ 0 },
};

/* A forgotten value would make a folder of the next option. */
static bool read_output(const char *text, const char **output)
{
	*output = text;
	if (*text != '-')
		return true;
	vs_say("-o needs a folder for the trace, not '%s'", text);
	return false;
}

static bool read_time(const char *option, const char *text, bool may_be_zero, uint64_t *ns)
{
	if (!vs_parse_duration(text, ns) && (*ns || may_be_zero))
		return true;
	vs_say("%s needs a time%s, such as 30, 0.5, 500ms or 2m, not '%s'", option,
	       may_be_zero ? "" : " above zero", text);
	return false;
}

static bool read_ring(const char *option, const char *text, uint64_t *bytes)
{
	*bytes = VS_RING_OFF;
	if (!strcasecmp(text, "off") || (!vs_parse_size(text, bytes) && *bytes >= VS_MIN_RING))
		return true;
	vs_say("%s needs a size of at least %uK, such as 512K or 64M, or off; not '%s'", option,
	       (unsigned)(VS_MIN_RING / 1024), text);
	return false;
}

/* Adds to those of an earlier --skip. */
static bool read_skipped(const char *text)
{
	static const char *const layers[] = { "ucx", "libfabric", "nccl" };
	static char list[sizeof("ucx,libfabric,nccl")];
	const char *word = text + strspn(text, ", ");

	do {
		size_t length = strcspn(word, ", "), i = 0;

		while (i < VS_COUNT(layers) &&
		       (length != strlen(layers[i]) || strncasecmp(word, layers[i], length) != 0))
			i++;
		if (i == VS_COUNT(layers)) {
			vs_say("--skip needs a list of ucx, libfabric and nccl, not '%s'", text);
			return false;
		}
		if (!strstr(list, layers[i]))
			snprintf(list + strlen(list), sizeof(list) - strlen(list), "%s%s",
				 *list ? "," : "", layers[i]);
		word += length + strspn(word + length, ", ");
	} while (*word);
	return !setenv(VS_ENV_SKIP, list, 1);
}

/* `word` is the argument in which getopt found `option`. */
static bool read_option(struct vs_record_options *options, struct vs_soft_options *soft, int option,
			const char *word)
{
	switch (option) {
	case 'o':
		return read_output(optarg, &options->output);
	case TIMEOUT:
		return read_time("--timeout", optarg, false, &options->timeout_ns);
	case HANG_TIMEOUT:
		return read_time("--hang-timeout", optarg, false, &options->hang_timeout_ns);
	case STALL_TIMEOUT:
		return read_time("--stall-timeout", optarg, false, &options->stall_timeout_ns);
	case KEEP_ARGUMENTS:
		options->keep_arguments = true;
		return true;
	case ON_HANG:
		options->on_hang = optarg;
		if (!*optarg || *optarg == '-')
			vs_say("--on-hang needs a command, not '%s'", optarg);
		return *optarg && *optarg != '-';
	case GRACE:
		options->has_grace = true;
		return read_time("--grace", optarg, true, &options->grace_ns);
	case RING:
		return read_ring("--ring", optarg, &options->ring);
	case LOSSLESS:
		options->lossless = true;
		return true;
	case SKIP:
		return read_skipped(optarg);
	case BEST_EFFORT:
		options->best_effort = true;
		return true;
	case SOFT:
		soft->wanted = true;
		return true;
	case FAULT:
		return vs_plant_fault(soft, optarg);
	case IWARP:
		soft->iwarp = true;
		return true;
	case MLX5:
		soft->mlx5 = true;
		return true;
	case ':':
		vs_say("%s needs a value", word);
		return false;
	default:
		vs_say("record has no option '%s'; see verbscope record --help", word);
		return false;
	}
}

static bool is_complete(const struct vs_record_options *options)
{
	const char *missing = NULL;

	if (!options->output || !*options->output)
		missing = "a folder for the trace";
	else if (!*options->command)
		missing = "a command to run";
	if (missing)
		vs_say("record needs %s: verbscope record -o TRACE -- COMMAND...", missing);
	return !missing;
}

static bool read_patience(struct vs_record_options *options)
{
	const char *text = getenv(VS_ENV_VERDICT);

	options->patience_ns = PATIENCE_NS;
	if (!text || !*text)
		return true;
	if (strcasecmp(text, "off") != 0)
		return read_time(VS_ENV_VERDICT ", unless it is off,", text, false,
				 &options->patience_ns);
	options->patience_ns = 0;
	if (options->on_hang)
		vs_say("--on-hang needs a verdict, and " VS_ENV_VERDICT " is off");
	return !options->on_hang;
}

static bool start_device(const struct vs_soft_options *soft)
{
	if (soft->wanted)
		return vs_start_soft(soft);
	if (!soft->fault_count && !soft->iwarp && !soft->mlx5)
		return true;
	vs_say("%s is for the software device; add --soft", soft->iwarp	 ? "--iwarp"
							    : soft->mlx5 ? "--mlx5"
									 : "--fault");
	return false;
}

static bool read_space(const char *folder, uint64_t *bytes)
{
	const char *text = getenv(VS_ENV_AUTO_SPACE) ?: "";

	*bytes = *text ? VS_ANY_SPACE : vs_usual_space(folder);
	if (!*text || !strcasecmp(text, "off") || (!vs_parse_size(text, bytes) && *bytes >= VS_MIB))
		return true;
	vs_say(VS_ENV_AUTO_SPACE " needs a size of at least 1M, such as 20G, or off; not '%s'",
	       text);
	return false;
}

static int record_auto(struct vs_record_options *options)
{
	const char *ring = getenv(VS_ENV_AUTO_RING), *wait = getenv(VS_ENV_AUTO_WAIT);
	uint64_t wait_ns, space;

	options->output = getenv(VS_ENV_AUTO);
	options->ring = AUTO_RING;
	if (!options->output) {
		vs_say(VS_AUTO_OPTION
		       " is for ranks, which run it by themselves under " VS_ENV_AUTO);
		return VS_RECORD_FAILED;
	}
	if ((!ring || !*ring || read_ring(VS_ENV_AUTO_RING, ring, &options->ring)) &&
	    (!wait || !*wait || read_time(VS_ENV_AUTO_WAIT, wait, false, &wait_ns)) &&
	    read_space(options->output, &space) && vs_record_auto(options, space))
		return 0;
	vs_say("the job runs unrecorded (" VS_ENV_AUTO ")");
	return VS_RECORD_FAILED;
}

int vs_record_command(int argc, char **argv)
{
	struct vs_record_options options = { .after_part = vs_add_lines };
	struct vs_soft_options soft = { 0 };

	if (argc == 3 && !strcmp(argv[1], "--join"))
		return vs_record_remote_host(argv[2], vs_add_lines);
	if (argc == 2 && !strcmp(argv[1], VS_AUTO_OPTION))
		return record_auto(&options);
	if (argc == 2 && !strcmp(argv[1], "--await")) {
		vs_await_auto_recorders();
		return 0;
	}
	optind = 0;
	for (int at = 1;; at = optind) {
		/* The plus leaves the command's own options to the command. */
		int option = getopt_long(argc, argv, "+:o:h", long_options, NULL);

		if (option == -1)
			break;
		if (option == 'h')
			return vs_print_help(usage) ? VS_RECORD_FAILED : 0;
		if (!read_option(&options, &soft, option, argv[at]))
			return VS_RECORD_FAILED;
	}
	options.command = argv + optind;
	return is_complete(&options) && read_patience(&options) && start_device(&soft)
		       ? vs_record(&options)
		       : VS_RECORD_FAILED;
}
