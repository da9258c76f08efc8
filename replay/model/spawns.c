#include "replay/model/spawns.h"

#include "replay/model/processes.h"

#include <string.h>
#include <sys/param.h>

/* The processes of one launch start at about the same time. */
#define LAUNCHES_SEARCHED 1024

struct vs_spawn {
	const struct vs_process *first;
	struct vs_map by_rank;
};

static bool has_numbers(const struct vs_process *process)
{
	return process->launch_rank >= 0 && process->launch_rank < VS_MAX_RANKS &&
	       process->launch_size <= VS_MAX_RANKS;
}

int vs_take_rank_numbers(struct vs_job *job, int count)
{
	int first = job->next_rank;

	if (first + count > VS_MAX_RANKS)
		job->refusal = "the job has more than the limit of 1,048,576 ranks";
	else
		job->next_rank += count;
	return first;
}

/* Of a silent process, only its numbers are known. Some launchers name no job. */
static bool belongs_to(const struct vs_spawn *spawn, const struct vs_process *process)
{
	const struct vs_process *first = spawn->first;
	const struct vs_process *twin = vs_map_get(&spawn->by_rank, VS_KEY(process->launch_rank));

	if (first->launch_size != process->launch_size)
		return false;
	if (process->is_silent)
		return !twin;
	if (strcmp(first->job_name, process->job_name) != 0)
		return false;
	if (twin)
		return twin->launcher == process->launcher && !strcmp(twin->host, process->host);
	return first->launcher == process->launcher || strcmp(first->host, process->host) != 0;
}

static struct vs_spawn *find_spawn(const struct vs_process *process)
{
	const struct vs_job *job = process->job;

	for (size_t back = 1; back <= MIN(job->spawns.len, LAUNCHES_SEARCHED); back++)
		if (belongs_to(job->spawns.at[job->spawns.len - back], process))
			return job->spawns.at[job->spawns.len - back];
	return NULL;
}

void vs_number_if_spawned(struct vs_process *process)
{
	struct vs_spawn *spawn;

	if (!process->is_spawned || !has_numbers(process))
		return;
	spawn = find_spawn(process);
	if (spawn) {
		process->first_rank = spawn->first->first_rank;
	} else {
		spawn = VS_NEW(struct vs_spawn);
		spawn->first = process;
		VS_PUSH(process->job->spawns, spawn);
		process->first_rank = vs_take_rank_numbers(
			process->job, MAX(process->launch_size, process->launch_rank + 1));
	}
	vs_map_put(&spawn->by_rank, VS_KEY(process->launch_rank), process);
	vs_set_rank(process, process->first_rank + process->launch_rank);
}

void vs_number_launches(struct vs_job *job, struct vs_process *const *processes, size_t count)
{
	/* A process without a launcher becomes rank 0. */
	job->next_rank = 1;
	for (size_t i = 0; i < count; i++)
		if (!processes[i]->is_spawned && has_numbers(processes[i]))
			job->next_rank = MAX(job->next_rank, MAX(processes[i]->launch_size,
								 processes[i]->launch_rank + 1));
	for (size_t i = 0; i < count; i++)
		vs_number_if_spawned(processes[i]);
}

void vs_forget_spawns(struct vs_job *job)
{
	VS_EACH(spawn, job->spawns) {
		vs_map_clear(&(*spawn)->by_rank, NULL);
		free(*spawn);
	}
	free(job->spawns.at);
}
