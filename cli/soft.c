/* `verbscope soft`: runs a command on a fabric of its own. */
#include "cli/soft.h"

#include "cli/commands.h"
#include "record/record.h"
#include "record/support.h"
#include "tracepoints/environment.h"
#include "tracepoints/events.h"

#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <libgen.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* Address space only: a page takes memory once traffic has passed through it. */
#define LARGEST_FABRIC (UINT64_C(4) << 30)
#define SMALLEST_FABRIC (UINT64_C(32) << 20)

static const char usage[] =
	"Usage: verbscope soft [OPTION]... -- COMMAND...\n"
	"Run COMMAND, untraced, with a software RDMA device that its processes share.\n"
	"\n" VS_SOFT_HELP "  -h, --help            show this\n"
	"\n"
	"  verbscope soft -- ibv_devinfo\n"
	"  verbscope soft --fault cut:between=0-1,after=100 -- mpirun -n 2 ./app\n"
	"\n"
	"Exits with COMMAND's status; 125 if the device could not be set up;\n"
	"126 if COMMAND could not be run; 127 if it was not found.\n";

bool vs_add_fault(struct vs_soft_options *options, char *spec)
{
	if (options->fault_count == VS_COUNT(options->faults)) {
		vs_say("a run takes at most %zu faults", VS_COUNT(options->faults));
		return false;
	}
	options->faults[options->fault_count++] = spec;
	return true;
}

/* Removed at once, so that it goes with its last user however the run ends. Returns 0 or -errno. */
static int hold_segment(uint64_t size, int *id)
{
	void *start;
	int error;

	*id = shmget(IPC_PRIVATE, size, IPC_CREAT | SHM_NORESERVE | 0600);
	if (*id < 0)
		return -errno;
	start = shmat(*id, NULL, 0);
	error = start == MAP_FAILED ? -errno : 0;
	shmctl(*id, IPC_RMID, NULL);
	if (!error)
		madvise(start, size, MADV_DONTDUMP);
	return error;
}

static int make_segment(void)
{
	uint64_t size = LARGEST_FABRIC, token = (uint64_t)getpid();
	struct rlimit space;
	sigset_t all, before;
	char name[48];
	int error, id;

	while (!getrlimit(RLIMIT_AS, &space) && size > space.rlim_cur / 8 && size > SMALLEST_FABRIC)
		size /= 2;
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	while ((error = hold_segment(size, &id)) && size > SMALLEST_FABRIC)
		size /= 2;
	sigprocmask(SIG_SETMASK, &before, NULL);
	if (error)
		return vs_fail(error, "cannot get System V shared memory for the software device "
				      "(see `ipcs -l`)");
	if (getrandom(&token, sizeof(token), GRND_NONBLOCK) < 0)
		token ^= (uint64_t)time(NULL) << 32;
	snprintf(name, sizeof(name), "%d:%" PRIu64, id, token);
	return setenv("VERBSCOPE_FABRIC", name, 1) ? vs_fail(-errno, "cannot set the environment")
						   : 0;
}

static bool format_segment(const char *programs, const struct vs_soft_options *options)
{
	char path[PATH_MAX];
	char *words[VS_COUNT(options->faults) + 3] = { vs_path(path, programs, "verbscope-fabric"),
						       options->iwarp ? "iwarp" : "ib" };
	struct sigaction on_child;
	pid_t child;
	int error, status = -1;

	memcpy(words + 2, options->faults, options->fault_count * sizeof(*words));
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &on_child);
	error = -posix_spawn(&child, path, NULL, NULL, words, environ);
	if (error)
		vs_fail(error, "the installation is incomplete: %s", path);
	else
		status = vs_wait_for(child);
	sigaction(SIGCHLD, &on_child, NULL);
	if (!error && WIFSIGNALED(status))
		vs_say("cannot set up the software device: %s", strsignal(WTERMSIG(status)));
	return !status;
}

static bool prepend(const char *variable, const char *path)
{
	const char *old = getenv(variable);
	char *value;
	int failed;

	if (asprintf(&value, "%s%s%s", path, old && *old ? ":" : "", old ? old : "") < 0)
		return !vs_fail(-ENOMEM, "cannot set %s", variable);
	failed = setenv(variable, value, 1);
	free(value);
	return !failed || !vs_fail(-ENOMEM, "cannot set %s", variable);
}

/* Without our libraries the job would quietly get the system's. */
static bool find_device(char programs[PATH_MAX], char libraries[PATH_MAX])
{
	static const char *const needed[] = { "libibverbs.so.1", "librdmacm.so.1" };
	char path[PATH_MAX];

	if (!realpath("/proc/self/exe", path))
		return !vs_fail(-errno, "cannot find this program through /proc/self/exe");
	vs_path(programs, dirname(dirname(path)), VS_PRIVATE_DIR);
	vs_path(libraries, programs, "soft");
	for (size_t i = 0; i < VS_COUNT(needed); i++)
		if (access(vs_path(path, libraries, needed[i]), R_OK))
			return !vs_fail(-errno, "the installation is incomplete: %s", path);
	if (!strpbrk(libraries, ":;"))
		return true;
	vs_say("the loader cannot search %s, as its name has a colon or semicolon", libraries);
	return false;
}

bool vs_start_soft(const struct vs_soft_options *options)
{
	char programs[PATH_MAX], libraries[PATH_MAX];
	struct vs_launch launch;

	vs_read_launch(&launch);
	if (launch.ranks > 1 && !launch.rank)
		vs_say("started by a launcher, each of the %d ranks gets a fabric of its own; to "
		       "connect them, run the launcher under `verbscope soft`",
		       launch.ranks);
	return find_device(programs, libraries) && !make_segment() &&
	       format_segment(programs, options) && prepend("LD_LIBRARY_PATH", libraries);
}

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
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

int vs_soft_command(int argc, char **argv)
{
	static const struct option long_options[] = { { "fault", required_argument, NULL, 'f' },
						      { "iwarp", no_argument, NULL, 'i' },
						      { "help", no_argument, NULL, 'h' },
						      { 0 } };
	struct vs_soft_options options = { 0 };
	int option;

	optind = 0;
	for (int at = 1; (option = getopt_long(argc, argv, "+:h", long_options, NULL)) != -1;
	     at = optind) {
		if (option == 'h') {
			fputs(usage, stdout);
			return 0;
		}
		if (option == ':')
			vs_say("%s needs a value", argv[at]);
		if (option == '?')
			vs_say("soft has no option '%s'; see verbscope soft --help", argv[at]);
		if (option == 'i')
			options.iwarp = true;
		else if (option != 'f' || !vs_add_fault(&options, optarg))
			return VS_RECORD_FAILED;
	}
	if (!argv[optind]) {
		vs_say("soft needs a command to run: verbscope soft -- COMMAND...");
		return VS_RECORD_FAILED;
	}
	return vs_start_soft(&options) ? run(argv + optind) : VS_RECORD_FAILED;
}
