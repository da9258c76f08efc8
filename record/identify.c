#include "record/identify.h"

#include "base/procfs.h"
#include "record/record.h"
#include "record/support.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#define HYDRA_OPTION "--control-port"

static int name_run(struct vs_identity *identity)
{
	uint64_t random[2];

	if (getrandom(random, sizeof(random), 0) != sizeof(random))
		return -errno;
	snprintf(identity->run, sizeof(identity->run), "%016" PRIx64 "%016" PRIx64, random[0],
		 random[1]);
	return 0;
}

/*
 * Hydra gives a job no name, but tells its proxy on each host where mpiexec listens. That is an
 * argument, so the trace gets only a hash.
 */
static void name_hydra_job(struct vs_identity *identity, pid_t proxy)
{
	char path[32], words[1024] = "";
	const char *option;

	snprintf(path, sizeof(path), "/proc/%d/cmdline", proxy);
	vs_read_small_file(path, words, sizeof(words) - 1);
	option = memmem(words, sizeof(words) - 1, HYDRA_OPTION, sizeof(HYDRA_OPTION));
	if (option)
		snprintf(identity->job, sizeof(identity->job), "hydra.%016" PRIx64,
			 vs_hash_text(0, option + sizeof(HYDRA_OPTION)));
}

/* Open MPI's key is a secret, so the trace gets only a hash. */
static json_int_t hash_variable(const char *name)
{
	const char *value = getenv(name);

	return value ? (json_int_t)(vs_hash_text(0, value) >> 33) + 1 : 0;
}

/*
 * Slurm keeps the number of a job that it requeues. Open MPI 4 has 16 bits to name a launch, and
 * Open MPI 5 a pid. The last gives no value that is new for each launch and the same on all hosts.
 */
static void tell_from_namesakes(struct vs_identity *identity)
{
	if (!strncmp(identity->job, "slurm.", strlen("slurm."))) {
		identity->instance = hash_variable("SLURM_RESTART_COUNT");
	} else if (getenv("PMIX_NAMESPACE")) {
		identity->instance = hash_variable("OMPI_MCA_orte_precondition_transports");
		identity->server = identity->instance ? 0 : hash_variable("PMIX_SERVER_URI2");
	}
}

static void identify_launch(struct vs_output *output)
{
	const struct vs_launch *launch = &output->launch;
	struct vs_identity *identity = &output->identity;
	struct vs_proc_stat stat = { 0 };

	identity->launched = true;
	identity->ranks = launch->ranks < 1 ? -1 : launch->ranks;
	memcpy(identity->job, launch->job, sizeof(identity->job));
	memcpy(identity->host, output->host, sizeof(identity->host));
	if (launch->launcher && !*identity->job)
		name_hydra_job(identity, launch->launcher);
	tell_from_namesakes(identity);
	identity->launcher = launch->launcher;
	/* PMI's socket gives no pid for a launcher outside our container. */
	if (launch->pmi_fd < 0 && !*identity->job)
		identity->launcher = getppid();
	if (identity->launcher)
		vs_read_proc_stat((pid_t)identity->launcher, &stat);
	identity->launcher_started = (json_int_t)stat.started;
}

int vs_identify_run(struct vs_output *output, uint64_t ring, const char *run)
{
	int error = 0;

	*output = (struct vs_output){ .ring = ring == VS_RING_OFF ? 0 : ring };
	vs_read_launch(&output->launch);
	gethostname(output->host, sizeof(output->host) - 1);
	if (run)
		snprintf(output->identity.run, sizeof(output->identity.run), "%s", run);
	else
		error = name_run(&output->identity);
	if (!run && output->launch.rank >= 0)
		identify_launch(output);
	return error ? vs_fail(error, "cannot draw a name for the run") : 0;
}
