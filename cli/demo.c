/* `verbscope demo`: runs one of the classic failures for real, and diagnoses it. */
#include "base/environment.h"
#include "cli/commands.h"
#include "cli/typos.h"
#include "inspect/output.h"
#include "record/job/command.h"
#include "record/record.h"
#include "record/support.h"

#include <errno.h>
#include <getopt.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const struct demo {
	const char *name, *story;
	char *ranks;
	char *connect; /* how the bundled MPI does; NULL for the system's MPICH over rc_mlx5 */
	char *fault;
} demos[] = {
	{ "bcast-one-sided", "one rank returns from MPI_Bcast and the other never does", "2", "qp",
	  NULL },
	{ "connect-crossover", "an all-to-all of 128 ranks cannot connect", "128", "cm", NULL },
	/* By then rank 2 has sent one message to each of the others. */
	{ "last-wqe-reached", "MPI_Comm_split aborts with IBV_EVENT_QP_LAST_WQE_REACHED", "4", "cm",
	  "--fault=port-down:rank=2,after=3" },
	{ "mlx5-retry-exceeded", "\"Transport retry count exceeded\", on MPICH over UCX's rc_mlx5",
	  "2", NULL, NULL },
	{ "recv-queue-overflow", "\"Error posting recv\", but only above 300 ranks", "320", "qp",
	  NULL },
	{ "remote-access", "two sends of 512 MiB to one rank fail with status 10", "3", "qp",
	  NULL },
};

static const char manual[] =
	"\n"
	"  -o, --output TRACE   keep the trace there, not in a new temporary folder\n"
	"\n"
	"  verbscope demo bcast-one-sided\n"
	"  verbscope demo -o trace last-wqe-reached && verbscope replay trace\n"
	"\n"
	"Exits with 0 once it has shown the verdict, or with 2.\n";

static int list(const char *ending)
{
	puts("usage: verbscope demo [-o TRACE] NAME\n"
	     "\n"
	     "Run a failing job on the software device, then diagnose it.\n");
	for (size_t i = 0; i < VS_COUNT(demos); i++)
		printf("  %-21s%s\n", demos[i].name, demos[i].story);
	return vs_print_help(ending);
}

/* Shows a command, with its program's bare name, so that it can be pasted into a shell. */
static void show(const char *lead, char *const *words)
{
	char *arguments = NULL;
	size_t size;
	FILE *line = open_memstream(&arguments, &size);

	if (!line)
		vs_out_of_memory();
	vs_write_words(line, words + 1);
	fclose(line);
	vs_print_line("%s", "");
	vs_print_line("%s %s %s", lead, basename(*words), arguments);
	free(arguments);
}

/* Returns the command's exit status. */
static int show_and_run(char *const *words)
{
	int error, status;
	pid_t child;

	show("$", words);
	if (vs_flush_output(VS_EXIT_OK))
		return VS_RECORD_FAILED;
	error = posix_spawn(&child, words[0], NULL, NULL, words, environ);
	if (error) {
		vs_fail(-error, "cannot run %s", words[0]);
		return VS_RECORD_FAILED;
	}
	status = vs_wait_for(child);
	return WIFEXITED(status) && !vs_reader_has_gone() ? WEXITSTATUS(status) : VS_RECORD_FAILED;
}

static int run_on_bundled_mpi(const struct demo *demo, const char *prefix, char *program,
			      char *trace)
{
	char mpirun[PATH_MAX];

	vs_path(mpirun, prefix, "bin/verbscope-mpirun");
	setenv(VS_ENV_MPI_CONNECT, demo->connect, 1);
	return show_and_run((char *[]){ mpirun, "-n", demo->ranks, demo->fault ?: "--soft",
					"--trace", trace, "--timeout", "5m", program, NULL });
}

static int run_on_mpich(const struct demo *demo, char *self, char *program, char *trace)
{
	unsetenv("UCX_TLS");
	unsetenv("UCX_NET_DEVICES");
	/* The retries then last about two seconds, and not eight. */
	setenv("UCX_RC_TIMEOUT", "200ms", 0);
	return show_and_run((char *[]){ self, "record", "-o", trace, "--soft", "--mlx5",
					"--timeout", "5m", "--", "mpiexec.hydra", "-n", demo->ranks,
					program, NULL });
}

static int run(const struct demo *demo, char *trace)
{
	char self[PATH_MAX], prefix[PATH_MAX], folder[PATH_MAX], program[PATH_MAX];

	if (!vs_find_prefix(prefix))
		return vs_trouble(VS_NO_PREFIX ": %m");
	vs_path(self, prefix, "bin/verbscope");
	/* The next step prints it. */
	setenv(VS_ENV_VERDICT, "off", 1);
	vs_path(program, vs_path(folder, prefix, VS_PRIVATE_DIR "/demos"), demo->name);
	printf("%s: %s.\n", demo->name, demo->story);
	if ((demo->connect ? run_on_bundled_mpi(demo, prefix, program, trace)
			   : run_on_mpich(demo, self, program, trace)) >= VS_RECORD_FAILED)
		return vs_trouble("the demo's job did not run");
	if (show_and_run((char *[]){ self, "diagnose", trace, NULL }) != VS_EXIT_FINDING)
		return vs_trouble("the demo should have ended in a finding");
	show("For each rank's timeline:", (char *[]){ self, "replay", trace, NULL });
	return vs_flush_output(VS_EXIT_OK);
}

static int run_in_new_folder(const struct demo *demo)
{
	char folder[PATH_MAX], trace[PATH_MAX];

	if (!mkdtemp(vs_path(folder, getenv("TMPDIR") ?: "/tmp", "verbscope-demo.XXXXXX")))
		return vs_trouble("cannot make %s: %m", folder);
	return run(demo, vs_path(trace, folder, "trace"));
}

int vs_demo_command(int argc, char **argv)
{
	static const struct option known[] = { { "output", required_argument, NULL, 'o' },
					       { "help", no_argument, NULL, 'h' },
					       { 0 } };
	struct vs_guess guess = { 0 };
	char *trace = NULL;

	for (int option; (option = getopt_long(argc, argv, ":o:h", known, NULL)) != -1;) {
		if (option != 'o')
			return option == 'h' ? list(manual) : vs_bad_option(option, argv);
		trace = optarg;
	}
	if (optind == argc)
		return list("");
	if (optind + 1 < argc)
		return vs_trouble("demo takes one name, not also '%s'", argv[optind + 1]);
	for (const struct demo *demo = demos; demo < demos + VS_COUNT(demos); demo++) {
		if (!strcmp(demo->name, argv[optind]))
			return trace ? run(demo, trace) : run_in_new_folder(demo);
		vs_consider(&guess, argv[optind], demo->name);
	}
	if (guess.name)
		return vs_trouble("there is no demo '%s'; did you mean '%s'?", argv[optind],
				  guess.name);
	return vs_trouble("there is no demo '%s'; 'verbscope demo' lists them", argv[optind]);
}
