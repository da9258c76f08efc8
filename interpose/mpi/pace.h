/*
 * How much of a run of empty polls a thread spins: it does nothing but poll. The rest it computes
 * or sleeps, which is no waiting.
 *
 * A repeated poll must not read the clock, so only one in every `stride` is timed, about each
 * 20 us. The stretch since the last one counts if its polls, at that cost, fill a good part of it.
 */
#ifndef VS_INTERPOSE_MPI_PACE_H
#define VS_INTERPOSE_MPI_PACE_H

#include "interpose/polling.h"

/* Starts out zeroed. */
struct vs_pace {
	uint64_t due;		    /* the poll that follows so many of the run is timed */
	uint64_t spun_ns, until_ns; /* of the latest run, until an `mpi_exit` has told of it */
	_Atomic uint64_t away_ns;   /* the rest of it, which the agent reads */
	uint64_t idle_tests;	    /* of finished requests, in this stretch */

	/* Private. */
	uint64_t stride, poll_ns;
	uint64_t entered_ns; /* into the poll that is being timed, or 0 */
	uint64_t stretch_ns, stretch_polls;
	bool was_spinning;
	/* The thread's use of its processor, as of `wall_ns`; that is 0 until the run has lasted.
	 */
	struct vs_usage {
		uint64_t wall_ns, cpu_ns;
		long sleeps;
	} usage;
};

static inline void vs_pace_enter(struct vs_pace *pace, struct vs_poll_run *run, bool is_poll)
{
	uint64_t polls = VS_PEEK(run->polls);

	pace->entered_ns = is_poll && polls && polls >= pace->due ? vs_now() : 0;
}

void vs_pace_begin(struct vs_pace *pace, uint64_t now);
/* Ends a stretch, after so many polls of the run. */
void vs_pace_measure(struct vs_pace *pace, uint64_t polls);

/* After an empty poll that has been counted. */
static inline void vs_pace_leave(struct vs_pace *pace, struct vs_poll_run *run)
{
	if (VS_PEEK(run->polls) == 1)
		vs_pace_begin(pace, VS_PEEK(run->since_ns));
	else if (pace->entered_ns)
		vs_pace_measure(pace, VS_PEEK(run->polls));
}

/* A run with a single empty poll is no loop, and most are such. */
static inline void vs_pace_end(struct vs_pace *pace, struct vs_poll_run *run)
{
	if (VS_PEEK(run->polls) > 1)
		vs_pace_measure(pace, VS_PEEK(run->polls) + 1);
}

#endif
