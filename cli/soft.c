/* `verbscope soft`: runs a command on a fabric of its own. */
#include "cli/soft.h"

#include "cli/commands.h"
#include "inspect/output.h"
#include "record/record.h"
#include "record/support.h"

#include <errno.h>
#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static const char usage[] =
	"usage: verbscope soft [OPTION]... -- COMMAND...\n"
	"Run COMMAND, untraced, with a software RDMA device that its processes share.\n"
	"\n" VS_SOFT_HELP "  -h, --help            show this\n"
	"\n"
	"  verbscope soft -- ibv_devinfo\n"
	"  verbscope soft --fault cut:between=0-1,after=100 -- mpirun -n 2 ./app\n"
	"\n"
	"Exits with COMMAND's status; 125 if the device could not be set up;\n"
	"126 if COMMAND could not be run; 127 if it was not found.\n";

/* This process stays, to hold the fabric. It passes on signals, but for the terminal's. */
static int run(char **command)
{
	struct sigaction on_child;
	sigset_t taken, before;
	siginfo_t signal;
	int status;
	pid_t job;

	sigfillset(&taken);
	sigdelset(&taken, SIGTSTP);
	sigdelset(&taken, SIGTTIN);
	sigdelset(&taken, SIGTTOU);
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &on_child);
	sigprocmask(SIG_BLOCK, &taken, &before);
	job = fork();
	if (!job) {
		sigaction(SIGCHLD, &on_child, NULL);
		sigprocmask(SIG_SETMASK, &before, NULL);
		execvp(command[0], command);
		_exit(vs_fail(-errno, "cannot run %s", command[0]) == -ENOENT
			      ? VS_RECORD_NOT_FOUND
			      : VS_RECORD_CANNOT_RUN);
	}
	if (job < 0) {
		vs_fail(-errno, "cannot start %s", command[0]);
		return VS_RECORD_FAILED;
	}
	while (waitpid(job, &status, WNOHANG) != job)
		if (sigwaitinfo(&taken, &signal) > 0 && signal.si_code <= 0 && signal.si_pid != job)
			kill(job, signal.si_signo);
	return vs_exit_status(status);
}

int vs_soft_command(int argc, char **argv)
{
	static const struct option long_options[] = { { "fault", required_argument, NULL, 'f' },
						      { "iwarp", no_argument, NULL, 'i' },
						      { "mlx5", no_argument, NULL, 'm' },
						      { "help", no_argument, NULL, 'h' },
						      { 0 } };
	struct vs_soft_options options = { 0 };
	int option;

	optind = 0;
	for (int at = 1; (option = getopt_long(argc, argv, "+:h", long_options, NULL)) != -1;
	     at = optind) {
		if (option == 'h')
			return vs_print_help(usage) ? VS_RECORD_FAILED : 0;
		if (option == ':')
			vs_say("%s needs a value", argv[at]);
		if (option == '?')
			vs_say("soft has no option '%s'; see verbscope soft --help", argv[at]);
		if (option == 'i')
			options.iwarp = true;
		else if (option == 'm')
			options.mlx5 = true;
		else if (option != 'f' || !vs_plant_fault(&options, optarg))
			return VS_RECORD_FAILED;
	}
	if (!argv[optind]) {
		vs_say("soft needs a command to run: verbscope soft -- COMMAND...");
		return VS_RECORD_FAILED;
	}
	return vs_start_soft(&options) ? run(argv + optind) : VS_RECORD_FAILED;
}
