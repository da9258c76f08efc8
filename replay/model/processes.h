/* Who the processes are: their ranks, and their beginnings and ends. */
#ifndef VS_REPLAY_MODEL_PROCESSES_H
#define VS_REPLAY_MODEL_PROCESSES_H

#include "replay/model/job.h"

/* The process with this pid in the same part of the trace as `near`, or NULL. */
struct vs_process *vs_process_by_pid(const struct vs_process *near, uint32_t pid);
struct vs_process *vs_process_on(const struct vs_job *job, const struct vs_host *part,
				 uint32_t pid);
/* Whether one start of a launcher made both. */
bool vs_same_launch(const struct vs_process *a, const struct vs_process *b);
/* The number of different ranks that left events. */
int vs_count_ranks(const struct vs_job *job);

/* `process` is each process that is a rank in turn. */
struct vs_process *vs_next_rank(const struct vs_job *job, const struct vs_process *after);
#define VS_EACH_RANK(process, job) \
	for (struct vs_process * (process) = vs_next_rank(job, NULL); (process); \
	     (process) = vs_next_rank(job, process))

/* `process` is each that has this number in turn, with helpers and images that exec replaced. */
#define VS_EACH_NUMBERED_RANK(process, job, number) \
	for (struct vs_process * (process) = vs_map_get(&(job)->by_rank, VS_KEY(number)); \
	     (process); (process) = (process)->same_rank)
/* One that is the rank of this number, or NULL. */
struct vs_process *vs_rank_numbered(const struct vs_job *job, int number);

/* It names the process too. One without a job only stands for a rank in a text. */
void vs_set_rank(struct vs_process *process, int rank);

/* For the rest of replay/. */
/* A rank that only its host's heartbeat tells of, unless the job has one of that number. */
void vs_add_absent_rank(struct vs_job *job, struct vs_host *host, int64_t rank);
/* One that had ended before the trace began. */
struct vs_process *vs_add_ended_rank(struct vs_job *job, int rank);
/* Its last events are not in the trace; at least so many. */
void vs_lose_tail(struct vs_process *process, uint32_t events);
void vs_apply_recorder_event(struct vs_process *recorder, const struct vs_event *event);
void vs_process_free(struct vs_process *process);

#endif
