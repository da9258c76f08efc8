/* The recorder's life while the job runs: signals, children, timeouts, and ending the job. */
#ifndef VS_RECORD_WATCH_H
#define VS_RECORD_WATCH_H

#include "record/hang.h"
#include "record/job.h"
#include "record/witness.h"

struct vs_watch {
	const struct vs_record_options *options;
	struct vs_recording recording;
	struct vs_job job;
	struct vs_ranks ranks;
	struct vs_watchdog watchdog;
	struct vs_witness witness;
	int signals;	 /* a signalfd */
	int stop_signal; /* the first that asked for the job's end, or 0 */
};

/* Blocks the signals that the watch handles. Returns a signalfd for them, or a negative errno. */
int vs_take_signals(struct vs_signal_state *before);

/* Returns when the job is over: true if the recorder ended it. */
bool vs_watch_job(struct vs_watch *watch);

#endif
