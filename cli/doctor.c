/* `verbscope doctor`: its options, and which rank checks and prints what. */
#include "base/search_paths.h"
#include "base/values.h"
#include "cli/commands.h"
#include "inspect/doctor/elf_file.h"
#include "inspect/doctor/gather.h"

#include <getopt.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#define PATIENCE_SECONDS 30
#define LONGEST_PATIENCE (24 * 3600 * VS_SECOND)

static const char usage[] =
	"usage: verbscope doctor [OPTION]...\n"
	"\n"
	"Check this host: RDMA devices, limits, LTTng, MPI libraries and the layers that a\n"
	"recording will see below each, and settings that would hide traffic. Each problem comes\n"
	"with its fix. Under a launcher, rank 0 also shows the limits that the ranks get, and the\n"
	"ranks that differ.\n"
	"\n"
	"  --program FILE  show the layers of this program or library, which is not run\n"
	"  --json          print one JSON document\n"
	"  --ranks N       check that this host can record N ranks\n"
	"  --timeout S     under a launcher, wait this long for the other ranks (30s)\n"
	"  --alone         check only this process, and leave the launcher's connection unused\n"
	"\n"
	"  verbscope doctor --ranks 128\n"
	"  verbscope doctor --program ./solver\n"
	"  mpirun -n 4 verbscope doctor\n"
	"\n"
	"Exits with 0 if it finds no error, 1 if it finds one, and 2 for a bad call.\n";

struct options {
	char program[PATH_MAX]; /* or "" */
	int ranks;
	unsigned seconds;
	bool json, alone;
};

static int read_rank_count(struct options *options)
{
	char *end;
	long count = strtol(optarg, &end, 10);

	if (count < 1 || count > VS_MAX_RANKS || end[strspn(end, " ")])
		return vs_trouble("--ranks takes a number from 1 to %d, not '%s'", VS_MAX_RANKS,
				  optarg);
	options->ranks = (int)count;
	return 0;
}

static int read_patience(struct options *options)
{
	uint64_t ns;

	if (vs_parse_duration(optarg, &ns) || !ns || ns > LONGEST_PATIENCE)
		return vs_trouble("--timeout takes a time such as 90 or 2m, up to a day, not '%s'",
				  optarg);
	options->seconds = (unsigned)((ns + VS_SECOND - 1) / VS_SECOND);
	return 0;
}

/* A bare name is the one on PATH, as for `record`; or else a file in this folder. */
static int read_program(struct options *options)
{
	struct vs_elf_file file;
	const char *failure;

	if (strchr(optarg, '/') || !vs_search_path(optarg, options->program))
		snprintf(options->program, sizeof(options->program), "%s", optarg);
	failure = vs_open_elf(&file, options->program);
	vs_close_elf(&file);
	return failure ? vs_trouble("--program cannot take '%s': %s", optarg, failure) : 0;
}

/* Returns -1 after printing the help. */
static int read_options(struct options *options, int argc, char **argv)
{
	static const struct option known[] = {
		{ "json", no_argument, NULL, 'j' },
		{ "program", required_argument, NULL, 'p' },
		{ "ranks", required_argument, NULL, 'r' },
		{ "timeout", required_argument, NULL, 't' },
		{ "alone", no_argument, NULL, 'a' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	int status = 0, option;

	while (!status && (option = getopt_long(argc, argv, ":h", known, NULL)) != -1) {
		options->json |= option == 'j';
		options->alone |= option == 'a';
		if (option == 'r')
			status = read_rank_count(options);
		else if (option == 'p')
			status = read_program(options);
		else if (option == 't')
			status = read_patience(options);
		else if (option == 'h')
			status = (fputs(usage, stdout), -1);
		else if (option == ':' || option == '?')
			status = vs_bad_option(option, argv);
	}
	if (!status && optind < argc)
		return vs_trouble("doctor checks this host, and takes no '%s'; for a program, use "
				  "--program, and for a trace 'verbscope diagnose'",
				  argv[optind]);
	return status;
}

/* One trial for each host is enough. Slurm's variable may be that of an outer launcher. */
static bool is_first_on_host(void)
{
	static const char *const variables[] = { "OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID",
						 "MV2_COMM_WORLD_LOCAL_RANK", "LOCAL_RANK",
						 "SLURM_LOCALID" };

	for (size_t i = 0; i < VS_COUNT(variables); i++) {
		const char *value = getenv(variables[i]);

		if (value)
			return !strcmp(value, "0");
	}
	return true;
}

/* Returns whether this process now has the cards of all, and has judged their limits. */
static bool compare_with_others(struct vs_checkup *checkup, unsigned seconds)
{
	struct vs_cards cards = vs_gather_cards(&checkup->launch, &checkup->card, seconds);

	if (cards.at)
		vs_compare_ranks(checkup, cards.at, cards.count);
	else if (!checkup->launch.rank)
		VS_WARN(checkup, "ranks-unheard",
			"PMIx did not connect the ranks, so these are rank 0's limits alone",
			"start 'verbscope doctor' on every rank, and have libpmix.so.2 on the "
			"loader's path; or use srun --mpi=pmi2");
	else if (!cards.was_heard)
		vs_trouble("rank %d on %s did not reach rank 0; it has %s", checkup->launch.rank,
			   checkup->card.host, vs_limits_text(&checkup->pool, &checkup->card));
	free(cards.at);
	return cards.count;
}

/* Returns whether this process is the one to print. */
static bool examine(struct vs_checkup *checkup, const struct options *options)
{
	bool has_others = !options->alone && vs_has_other_ranks(&checkup->launch);
	bool prints = !has_others || !checkup->launch.rank;

	vs_check_devices(checkup);
	vs_read_limits(checkup);
	if (prints || is_first_on_host())
		vs_check_recording(checkup, options->ranks ?: checkup->launch.local_ranks);
	vs_check_settings(checkup);
	if (!has_others || !compare_with_others(checkup, options->seconds)) {
		vs_add_problem(checkup, vs_memlock_problem(&checkup->pool, &checkup->card));
		vs_add_problem(checkup, vs_files_problem(&checkup->pool, &checkup->card));
	}
	if (prints) {
		vs_check_mpi(checkup);
		vs_check_layers(checkup, *options->program ? options->program : NULL);
	}
	return prints;
}

static int run(const struct options *options)
{
	struct vs_checkup checkup = { .problems = json_array(), .card.is_heard = true };
	char host[HOST_NAME_MAX + 1] = "";
	bool prints;

	gethostname(host, sizeof(host) - 1);
	snprintf(checkup.card.host, sizeof(checkup.card.host), "%s", host);
	vs_read_launch(&checkup.launch);
	checkup.document = json_pack("{s:i, s:o, s:o}", "schema", 1, "host", vs_json_text(host),
				     "problems", checkup.problems);
	prints = examine(&checkup, options);
	if (prints && options->json) {
		json_dumpf(checkup.document, stdout, JSON_INDENT(2));
		putchar('\n');
	} else if (prints) {
		vs_print_checkup(&checkup);
	}
	json_decref(checkup.document);
	free(checkup.mpi_libraries.at);
	vs_pool_clear(&checkup.pool);
	/* A launcher ends all ranks when one fails, so only the one that has printed may. */
	return prints && checkup.has_errors ? VS_EXIT_FINDING : VS_EXIT_OK;
}

int vs_doctor_command(int argc, char **argv)
{
	struct options options = { .seconds = PATIENCE_SECONDS };
	int status = read_options(&options, argc, argv) ?: run(&options);

	return vs_flush_output(status < 0 ? VS_EXIT_OK : status);
}
