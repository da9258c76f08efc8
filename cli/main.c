#include "cli/commands.h"
#include "cli/typos.h"
#include "inspect/output.h"

#include <string.h>

#ifdef VS_ANALYSIS_ONLY
#define ON_HOSTS(command) NULL
#else
#define ON_HOSTS(command) command
#endif

/* The man pages and the completion are made from the help, so they follow this table. */
static const struct command {
	const char *name, *job;
	int (*run)(int argc, char **argv); /* NULL if this build lacks it */
	bool wraps_job;			   /* which inherits our signals as they are */
} commands[] = {
	{ "attach", "explain a job that hangs now, and was not recorded",
	  ON_HOSTS(vs_attach_command), false },
	{ "record", "run a job traced", ON_HOSTS(vs_record_command), true },
	{ "snapshot", "capture a running job's state, and let it run on",
	  ON_HOSTS(vs_snapshot_command), false },
	{ "diagnose", "name the root cause in a trace", vs_diagnose_command, false },
	{ "replay", "print each rank's timeline, or its state at one moment", vs_replay_command,
	  false },
	{ "stacks", "print the captured threads' stacks, merged", vs_stacks_command, false },
	{ "stats", "count a trace's traffic, latencies and queue depths", vs_stats_command, false },
	{ "report", "draw a trace as one self-contained HTML page", vs_report_command, false },
	{ "export", "convert a trace for Perfetto or OTF2 viewers", vs_export_command, false },
	{ "pack", "write a trace as one file, for a ticket", vs_pack_command, false },
	{ "doctor", "check this host: devices, limits, LTTng and MPI", ON_HOSTS(vs_doctor_command),
	  false },
	{ "soft", "run a job on the software RDMA device, untraced", ON_HOSTS(vs_soft_command),
	  true },
	{ "demo", "run a classic failure, and diagnose it", ON_HOSTS(vs_demo_command), false },
};

static int help(void)
{
	puts("usage: verbscope COMMAND [OPTION]...\n\n"
	     "Find which rank did what wrong in an MPI or RDMA job that hung or died.\n");
	for (size_t i = 0; i < VS_COUNT(commands); i++)
		if (commands[i].run)
			printf("  %-10s%s\n", commands[i].name, commands[i].job);
	return vs_print_help(
		"\n"
		"  -h, --help     show this; after a command, its options and examples\n"
		"  -V, --version  show the release, and the newest trace format that it reads\n"
		"\n"
#ifndef VS_ANALYSIS_ONLY
		"  verbscope demo bcast-one-sided\n"
		"  verbscope attach 12345\n"
		"  verbscope record -o trace --hang-timeout 30 -- mpirun -n 4 ./app\n"
#endif
		"  verbscope diagnose trace\n"
		"\n"
		"A verdict has colour on a terminal, unless NO_COLOR is set.\n");
}

static int refuse(const char *word)
{
	const char *bare = word + strspn(word, "-");
	struct vs_guess guess = { 0 };

	for (size_t i = 0; i < VS_COUNT(commands); i++)
		if (commands[i].run)
			vs_consider(&guess, bare, commands[i].name);
	vs_consider(&guess, bare, "help");
	vs_consider(&guess, bare, "version");
	if (guess.name)
		return vs_trouble("unknown command '%s'; did you mean '%s'?", word, guess.name);
	if (bare != word)
		return vs_trouble("a command must come before '%s'; see 'verbscope --help'", word);
	return vs_trouble("unknown command '%s'; see 'verbscope --help'", word);
}

static int run(int argc, char **argv)
{
	for (const struct command *each = commands; each < commands + VS_COUNT(commands); each++) {
		if (strcmp(argv[0], each->name) != 0)
			continue;
		if (!each->run)
			return vs_trouble("this build only reads traces, so it has no '%s'",
					  each->name);
		return each->wraps_job ? each->run(argc, argv)
				       : vs_outlast_reader(each->run, argc, argv);
	}
	return refuse(argv[0]);
}

/* With its two dashes or without, or as its letter. */
static bool asks_for(const char *word, const char *option, const char *letter)
{
	return !strcmp(word, option) || !strcmp(word, option + 2) || !strcmp(word, letter);
}

int main(int argc, char **argv)
{
	if (argc < 2)
		return vs_trouble("no command given; see 'verbscope --help'");
	if (asks_for(argv[1], "--version", "-V")) {
		printf("verbscope " VS_VERSION " (trace format %d)\n", VS_FORMAT);
		return vs_flush_output(VS_EXIT_OK);
	}
	if (!asks_for(argv[1], "--help", "-h"))
		return run(argc - 1, argv + 1);
	if (argc == 2 || asks_for(argv[2], "--help", "-h") || asks_for(argv[2], "--version", "-V"))
		return help();
	return run(2, (char *[]){ argv[2], "--help", NULL });
}
