#include "cli/commands.h"
#include "cli/output.h"

#include <string.h>

static const struct {
	const char *name, *job;
	int (*run)(int argc, char **argv);
} commands[] = {
	{ "record", "run a job traced", vs_record_command },
	{ "snapshot", "capture a running job's state, and let it run on", vs_snapshot_command },
	{ "diagnose", "name the root cause in a trace", vs_diagnose_command },
	{ "replay", "print each rank's timeline, or its state at one moment", vs_replay_command },
	{ "stats", "count a trace's traffic, latencies and queue depths", vs_stats_command },
	{ "report", "draw a trace as one self-contained HTML page", vs_report_command },
	{ "export", "convert a trace for Perfetto or OTF2 viewers", vs_export_command },
	{ "doctor", "check this host: devices, limits, LTTng and MPI", vs_doctor_command },
	{ "soft", "run a job on the software RDMA device, untraced", vs_soft_command },
	{ "demo", "run a classic failure, and diagnose it", vs_demo_command },
};

static int help(void)
{
	puts("usage: verbscope COMMAND [OPTION]...\n\n"
	     "Find which rank did what wrong in an MPI or RDMA job that hung or died.\n");
	for (size_t i = 0; i < VS_COUNT(commands); i++)
		printf("  %-10s%s\n", commands[i].name, commands[i].job);
	puts("\n  verbscope record -o trace --timeout 60 -- mpirun -n 4 ./app\n"
	     "  verbscope diagnose trace\n\n"
	     "'verbscope COMMAND --help' lists a command's options.");
	return vs_flush_output(VS_EXIT_OK);
}

static int run(int argc, char **argv)
{
	for (size_t i = 0; i < VS_COUNT(commands); i++)
		if (!strcmp(argv[0], commands[i].name))
			return commands[i].run(argc, argv);
	return vs_trouble("unknown command '%s'; see 'verbscope --help'", argv[0]);
}

int main(int argc, char **argv)
{
	if (argc < 2)
		return vs_trouble("no command given; see 'verbscope --help'");
	if (!strcmp(argv[1], "--version")) {
		printf("verbscope " VS_VERSION " (trace format %d)\n", VS_FORMAT);
		return vs_flush_output(VS_EXIT_OK);
	}
	if (!strcmp(argv[1], "help") && argc > 2)
		return run(2, (char *[]){ argv[2], "--help", NULL });
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help"))
		return help();
	return run(argc - 1, argv + 1);
}
