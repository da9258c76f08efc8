/* What the parent of a job's command does: it passes signals on, reaps, and ends the job. */
#ifndef VS_RECORD_JOB_PARENT_H
#define VS_RECORD_JOB_PARENT_H

#include "record/job/job.h"
#include "record/job/witness.h"
#include "tracepoints/events.h"

/* For processes that were killed to be gone. One that is stuck in the kernel may never be. */
#define VS_DEATH_NS (20 * VS_SECOND)
#define VS_TICK_NS (100 * VS_MS)

struct vs_parent {
	struct vs_child job; /* its pid is 0 in a recorder that started none */
	struct vs_signal_state before;
	struct vs_witness witness;
	int signals;		      /* a signalfd */
	int stop_signal;	      /* the first that asked for the job's end, or 0 */
	uint64_t stop_ns, resumed_ns; /* when that came, and the latest SIGCONT */
	bool killing;		      /* SIGKILL may now come from here */

	/* The caller's to set. */
	const pid_t *spared; /* a child that is no part of the job, or NULL */
	void (*reaped)(void *data, pid_t pid, int status);
	void (*pass_time)(void *data, uint64_t deadline); /* a little, and reap */
	void *data;
};

/* Blocks the signals that it handles. Says what fails, and returns 0 or a negative errno. */
int vs_take_signals(struct vs_parent *parent);
/* Call before the job is forked. */
void vs_become_parent(struct vs_parent *parent);

void vs_read_signals(struct vs_parent *parent);
void vs_reap_children(struct vs_parent *parent);

/* Lets a held job run. Returns 0, or the status to exit with. */
int vs_start_job(struct vs_parent *parent, const struct vs_record_options *options, bool traced);
/* `signal` is the one that asked for it, or 0. */
void vs_end_descendants(struct vs_parent *parent, const struct vs_record_options *options,
			int signal);

#endif
