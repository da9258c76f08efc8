/*
 * Whether a rank has a thread that could still release a waiting one. It judges from the status
 * page and from /proc, and stops no thread. Whatever it cannot tell counts as able to.
 */
#ifndef VS_RECORD_JOB_THREADS_H
#define VS_RECORD_JOB_THREADS_H

#include "record/job/mappings.h"
#include "record/job/ranks.h"

#include <jansson.h>
#include <utarray.h>

/* Of a rank's threads, the one that comes last here speaks for it. */
enum vs_activity {
	VS_BLOCKED, /* only another thread or rank can wake it */
	VS_UNKNOWN_ACTIVITY,
	VS_ASLEEP,
	VS_IN_IO,
	VS_RUNS,
	VS_STOPPED,
	VS_ACTIVITIES
};

/* A thread that is either waiting in a loop or computing; one look cannot tell. */
struct vs_spinner {
	pid_t id;
	struct vs_rank_look *rank;
	bool polls; /* else it belongs to an OpenMP team */
	uint32_t poll_ns;
	enum vs_poll_pace pace;

	/* Private to spinners.c. */
	uint64_t sleeps, run_ns;
	int score;
	long signal;
	bool settled;
};

struct vs_rank_look {
	struct vs_rank *rank;
	enum vs_activity activity;
	bool waits; /* for another rank */
	struct vs_mappings mappings;
};

struct vs_look {
	const struct vs_ranks *ranks;
	uint64_t polled_since; /* a thread whose latest empty poll is older has stopped polling */
	bool may_stop;	       /* spinners, to see where they are */
	UT_array spinners;     /* gets each struct vs_spinner, which `activity` leaves out */
	json_t *far_ends;      /* gets the side channels that threads wait on */
};

/* `rank` needs its first member set, and its mappings cleared afterwards. */
void vs_look_at_threads(struct vs_look *look, struct vs_rank_look *rank);

/* Whether a process that is no rank computes or sleeps, and so may yet start or become one. */
bool vs_is_busy_outsider(pid_t pid, const void *ranks);

#endif
