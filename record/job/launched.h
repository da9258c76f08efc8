/* The ranks of this host, found from outside by the numbers that their launcher gave them. */
#ifndef VS_RECORD_JOB_LAUNCHED_H
#define VS_RECORD_JOB_LAUNCHED_H

#include "base/environment.h"

#include <stdint.h>
#include <sys/types.h>
#include <utarray.h>

/* Of the processes that have one rank's number, the first of the last of these is that rank. */
enum vs_likeness { VS_WAITS_FOR_CHILD, VS_ANY_PROGRAM, VS_RUNS_PYTHON, VS_HAS_MPI };

struct vs_launched {
	pid_t pid;
	uint64_t started; /* ticks since boot */
	struct vs_launch launch;
	enum vs_likeness likeness;
	bool is_hidden;	  /* its environment cannot be read */
	bool has_preload; /* as have all others with its number */
	pid_t rival;	  /* of another job, with its number; or 0 */
};

struct vs_rank_search {
	pid_t root; /* they are this or descend from it, unless it is 0 */
	/* NAME=value, or NULL. Their environment has the first two, and not the last. */
	const char *with[2], *without;
};

/* One for each rank, in their order. If none has a number, all that do not just wait for others. */
void vs_find_launched(UT_array *found, const struct vs_rank_search *search);

/* As `environ` is laid out, in one block that the caller frees. NULL if it cannot be read. */
char **vs_read_environment(pid_t pid);

/* The process that launched the rank that this is, or belongs to; else `pid` itself. */
pid_t vs_launcher_of(pid_t pid);

#endif
