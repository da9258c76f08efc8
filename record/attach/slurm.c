/* Reaches a Slurm job's hosts by a further step of that job, which takes none of its resources. */
#include "record/attach/attach.h"
#include "record/output.h"
#include "record/support.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORD_SIZE 64

/* We may be run from within another allocation, whose settings srun would take for this step's. */
static void forget_own_allocation(void)
{
	for (size_t i = 0; environ[i];) {
		char name[WORD_SIZE];

		snprintf(name, sizeof(name), "%.*s", (int)strcspn(environ[i], "="), environ[i]);
		if (strncmp(name, "SLURM_", strlen("SLURM_")) != 0 ||
		    !strncmp(name, "SLURM_CONF", strlen("SLURM_CONF")) || !getenv(name) ||
		    unsetenv(name))
			i++;
	}
}

/* Returns its wait status, or -1. With `answer`, that gets the first line that it prints. */
static int run(char *const *words, char answer[WORD_SIZE])
{
	posix_spawn_file_actions_t files;
	int ends[2], error;
	pid_t child;

	if (pipe2(ends, O_CLOEXEC))
		return vs_fail(-errno, "cannot run %s", *words);
	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_adddup2(&files, answer ? ends[1] : STDERR_FILENO, STDOUT_FILENO);
	error = posix_spawnp(&child, *words, &files, NULL, words, environ);
	posix_spawn_file_actions_destroy(&files);
	close(ends[1]);
	if (answer && !error)
		(void)!read(ends[0], answer, WORD_SIZE - 1);
	close(ends[0]);
	return error ? vs_fail(-error, "cannot run %s", *words) : vs_wait_for(child);
}

/* An element of an array, such as 12_3, has a number of its own. */
static bool ask_queue(const char *job, char id[WORD_SIZE], char hosts[WORD_SIZE])
{
	char jobs[2 * WORD_SIZE], answer[WORD_SIZE] = "", state[WORD_SIZE] = "";
	int status, length = 0;

	snprintf(jobs, sizeof(jobs), "--jobs=%.*s", (int)strcspn(job, "."), job);
	status = run((char *[]){ "squeue", "--noheader", jobs, "--format=%A %D %T", NULL }, answer);
	if (status < 0)
		return false;
	if (sscanf(answer, "%63[0-9] %63[0-9] %63s %n", id, hosts, state, &length) != 3)
		vs_say("Slurm knows no job %s", job);
	else if (answer[length])
		vs_say("%s stands for several jobs; give one of them, such as %s", job, id);
	else if (strcmp(state, "RUNNING") != 0)
		vs_say("job %s is %s, and not running", job, state);
	else
		return true;
	return false;
}

bool vs_attach_by_slurm(const struct vs_attach_options *options)
{
	static struct vs_output output;
	char id[WORD_SIZE], hosts[WORD_SIZE], job[2 * WORD_SIZE], program[PATH_MAX];
	json_t *parts;
	size_t count;

	forget_own_allocation();
	if (!realpath("/proc/self/exe", program))
		return !vs_fail(-errno, VS_NO_PREFIX);
	if (!ask_queue(options->job, id, hosts) ||
	    vs_claim_trace(&output, options->output, 0, NULL))
		return false;
	snprintf(job, sizeof(job), "%s%s", id, strchrnul(options->job, '.'));
	run((char *[]){ "srun",
			"--jobid",
			id,
			"--overlap",
			"--nodes",
			hosts,
			"--ntasks",
			hosts,
			"--ntasks-per-node=1",
			"--mpi=none",
			"--cpu-bind=none",
			"--input=none",
			"--kill-on-bad-exit=0",
			"--job-name=verbscope",
			program,
			"attach",
			"--join",
			output.identity.run,
			hosts,
			job,
			output.trace,
			NULL },
	    NULL);
	parts = vs_list_heartbeats(output.trace);
	count = json_array_size(parts);
	json_decref(parts);
	if (!count) {
		vs_say("no host of job %s wrote to %s; they need that folder and %s", id,
		       output.trace, program);
		vs_abandon_output(&output);
	}
	return count;
}
