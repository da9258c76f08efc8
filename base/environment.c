#include "base/environment.h"

#include "base/units.h"
#include "base/values.h"

#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#define SLURM_RANK "SLURM_PROCID"
#define SLURM_RANKS "SLURM_STEP_NUM_TASKS"

/*
 * Innermost first. A launcher starts its daemons through srun, and their ranks inherit the numbers
 * that Slurm gave the daemon.
 */
static const struct {
	const char *rank, *ranks;
} launchers[] = {
	{ "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE" },
	{ "MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE" },
	{ "PMI_RANK", "PMI_SIZE" },
	{ "PMIX_RANK", "OMPI_COMM_WORLD_SIZE" },
	{ "RANK", "WORLD_SIZE" },
};

static const char *value_in(char *const *settings, const char *variable)
{
	size_t length = strlen(variable);

	for (; settings && *settings; settings++)
		if (!strncmp(*settings, variable, length) && (*settings)[length] == '=')
			return *settings + length + 1;
	return NULL;
}

static int number_in(char *const *settings, const char *variable)
{
	const char *text = value_in(settings, variable);
	char *end;
	long value;

	if (!text)
		return -1;
	value = strtol(text, &end, 10);
	return end == text || *end || value < 0 || value > INT_MAX ? -1 : (int)value;
}

static int count_local_ranks(char *const *settings)
{
	static const char *const variables[] = { "OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS",
						 "MV2_COMM_WORLD_LOCAL_SIZE", "LOCAL_WORLD_SIZE" };
	const char *slurm = value_in(settings, "SLURM_STEP_TASKS_PER_NODE");
	int count = -1;

	for (size_t i = 0; i < VS_COUNT(variables) && count < 0; i++)
		count = number_in(settings, variables[i]);
	/* "4(x2),3". Where the hosts differ it is left unknown. */
	if (count < 0 && slurm && !strchr(slurm, ','))
		count = (int)strtol(slurm, NULL, 10);
	return count;
}

/* A batch script and salloc's shell have a task's number too, but are no step that srun started. */
static int count_slurm_tasks(char *const *settings)
{
	return value_in(settings, "SLURM_STEP_ID") && number_in(settings, "SLURM_STEP_ID") < 0
		       ? -1
		       : number_in(settings, SLURM_RANKS);
}

static void read_numbers(struct vs_launch *launch, char *const *settings)
{
	for (size_t i = 0; i < VS_COUNT(launchers); i++) {
		launch->rank = number_in(settings, launchers[i].rank);
		if (launch->rank < 0)
			continue;
		launch->source = (int)i + 1;
		launch->has_mpi = strcmp(launchers[i].rank, "RANK") != 0;
		launch->ranks = number_in(settings, launchers[i].ranks);
		/* PMIx has no variable for the size. */
		if (launch->ranks < 0 && !strcmp(launchers[i].rank, "PMIX_RANK"))
			launch->ranks = count_slurm_tasks(settings);
		return;
	}
	if (count_slurm_tasks(settings) > 0 && number_in(settings, SLURM_RANK) >= 0) {
		launch->source = VS_COUNT(launchers) + 1;
		launch->has_mpi = true;
		launch->rank = number_in(settings, SLURM_RANK);
		launch->ranks = count_slurm_tasks(settings);
	}
}

void vs_read_launch_of(struct vs_launch *launch, char *const *settings)
{
	const char *name = value_in(settings, "PMIX_NAMESPACE");
	const char *job = value_in(settings, "SLURM_JOB_ID");
	const char *step = value_in(settings, "SLURM_STEP_ID");

	*launch = (struct vs_launch){ .rank = -1,
				      .ranks = -1,
				      .pmi_fd = number_in(settings, "PMI_FD") };
	read_numbers(launch, settings);
	launch->is_spawned =
		value_in(settings, "OMPI_PARENT_PORT") || number_in(settings, "PMI_SPAWNED") > 0;
	launch->local_ranks = launch->rank < 0 ? -1 : count_local_ranks(settings);
	if (name)
		snprintf(launch->job, sizeof(launch->job), "%s", name);
	else if (job && step)
		snprintf(launch->job, sizeof(launch->job), "slurm.%s.%s", job, step);
}

void vs_read_launch(struct vs_launch *launch)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);

	vs_read_launch_of(launch, environ);
	if (launch->pmi_fd >= 0 &&
	    !getsockopt(launch->pmi_fd, SOL_SOCKET, SO_PEERCRED, &peer, &size))
		launch->launcher = peer.pid;
}

bool vs_find_prefix(char *prefix)
{
	char self[PATH_MAX];

	return realpath("/proc/self/exe", self) && stpcpy(prefix, dirname(dirname(self)));
}

uint64_t vs_auto_wait_ns(void)
{
	const char *text = getenv(VS_ENV_AUTO_WAIT);
	uint64_t ns;

	return text && !vs_parse_duration(text, &ns) && ns ? MIN(ns, 3600 * VS_SECOND)
							   : 20 * VS_SECOND;
}

bool vs_is_skipped(const char *layer)
{
	const char *list = getenv(VS_ENV_SKIP);

	return list && strcasestr(list, layer);
}
