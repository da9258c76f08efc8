/*
 * The job's first process. It is forked before the recorder changes anything about itself, and is
 * held until tracing is on, so it starts with just the descriptors, limits and signal state that
 * the recorder was given. It stays in the recorder's process group, and so keeps the terminal.
 */
#ifndef VS_RECORD_JOB_JOB_H
#define VS_RECORD_JOB_JOB_H

#include "record/output.h"
#include "record/record.h"

#include <signal.h>

/* What the recorder changed before the fork. */
struct vs_signal_state {
	sigset_t blocked;
	struct sigaction on_child;
};

struct vs_child {
	pid_t pid;
	int status; /* its wait status, or -1 while it lives */
	int socket;
};

/* Says what fails, and returns 0 or a negative errno. */
int vs_fork_job(struct vs_child *job, const struct vs_record_options *options,
		const struct vs_output *output, const char *scratch,
		const struct vs_signal_state *signals);

/* Lets it run. Returns 0, or the negative errno of its exec, having reaped it. */
int vs_release_job(struct vs_child *job, bool traced);

/* Ends it before it has run anything. */
void vs_cancel_job(struct vs_child *job);

#endif
