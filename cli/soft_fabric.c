/* Makes the fabric of a run, and the environment that leads the job to it. */
#include "cli/soft.h"

#include "base/environment.h"
#include "base/search_paths.h"
#include "record/support.h"
#include "tracepoints/events.h"

#include <errno.h>
#include <inttypes.h>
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

static const char *const libraries[] = { "libibverbs.so.1", "librdmacm.so.1",
					 "libverbscope-node.so", NULL };
static const char *const mlx5_libraries[] = { "libmlx5.so.1", NULL };

bool vs_plant_fault(struct vs_soft_options *options, char *spec)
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
	return setenv(VS_ENV_FABRIC, name, 1) ? vs_fail(-errno, "cannot set the environment") : 0;
}

static bool format_segment(const char *programs, const struct vs_soft_options *options)
{
	char path[PATH_MAX];
	char *words[VS_COUNT(options->faults) + 3] = { vs_path(path, programs, "verbscope-fabric"),
						       options->iwarp  ? "iwarp"
						       : options->mlx5 ? "mlx5"
								       : "ib" };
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

/* Without our libraries the job would quietly get the system's. */
static bool has_libraries(const char *folder, const char *const *names)
{
	char path[PATH_MAX];

	for (; *names; names++)
		if (access(vs_path(path, folder, *names), R_OK))
			return !vs_fail(-errno, "the installation is incomplete: %s", path);
	if (vs_loader_can_search(folder))
		return true;
	vs_say(VS_CANNOT_SEARCH, folder);
	return false;
}

/*
 * The search path alone would lose to a library's own RPATH, as with conda's MPI stacks. The loader
 * splits LD_PRELOAD at spaces, but finds a bare name on the search path.
 */
static bool lead_to_libraries(const char *folder, const char *const *names)
{
	bool is_set = vs_set_list("LD_LIBRARY_PATH", folder, getenv("LD_LIBRARY_PATH")) &&
		      vs_let_asan_start();
	char path[PATH_MAX];

	for (; is_set && *names; names++)
		is_set = vs_set_list("LD_PRELOAD", getenv("LD_PRELOAD"),
				     strchr(folder, ' ') ? *names : vs_path(path, folder, *names));
	if (!is_set)
		vs_fail(-errno, "cannot set the environment");
	return is_set;
}

/* Within one host MPI would pass the device by. What the user has set is left alone. */
static void lead_mpi_to_device(bool mlx5)
{
	const char *const settings[][2] = {
		{ "MPIR_CVAR_NOLOCAL", "1" },
		{ "UCX_TLS", mlx5 ? "rc_mlx5,ud_verbs,self" : "rc_verbs,ud_verbs,self" },
		{ "FI_PROVIDER", "verbs;ofi_rxm" },
		/* UCX before openib, which can miss a completion as it connects, and hang. */
		{ "OMPI_MCA_pml", "^cm" },
		{ "OMPI_MCA_osc", "^rdma" },
		{ "OMPI_MCA_btl", "^vader,sm,smcuda,tcp,uct,ofi" },
		{ "OMPI_MCA_btl_openib_allow_ib", "1" },
		{ "OMPI_MCA_opal_common_ucx_tls", "any" },
		{ "OMPI_MCA_opal_common_ucx_devices", "any" },
	};

	for (size_t i = 0; i < VS_COUNT(settings); i++)
		setenv(settings[i][0], settings[i][1], 0);
}

bool vs_start_soft(const struct vs_soft_options *options)
{
	char prefix[PATH_MAX], programs[PATH_MAX], folder[PATH_MAX], mlx5_folder[PATH_MAX];
	struct vs_launch launch;

	if (options->iwarp && options->mlx5) {
		vs_say("--mlx5 is an InfiniBand adapter; leave out --iwarp");
		return false;
	}
	vs_read_launch(&launch);
	if (launch.ranks > 1 && !launch.rank)
		vs_say("started by a launcher, each of the %d ranks gets a fabric of its own; to "
		       "connect them, run the launcher under `verbscope soft`",
		       launch.ranks);
	/* UCX, and openib as Debian builds it, would be left with no way to connect over iWARP. */
	if (!options->iwarp)
		lead_mpi_to_device(options->mlx5);
	if (!vs_find_prefix(prefix))
		return !vs_fail(-errno, VS_NO_PREFIX);
	vs_path(programs, prefix, VS_PRIVATE_DIR);
	vs_path(folder, programs, "soft");
	vs_path(mlx5_folder, folder, "mlx5");
	return has_libraries(folder, libraries) &&
	       (!options->mlx5 || has_libraries(mlx5_folder, mlx5_libraries)) && !make_segment() &&
	       format_segment(programs, options) && lead_to_libraries(folder, libraries) &&
	       (!options->mlx5 || lead_to_libraries(mlx5_folder, mlx5_libraries));
}
