/* The recorder's life while the job runs: its ranks, the time limits, orders, and the job's end. */
#ifndef VS_RECORD_JOB_WATCH_H
#define VS_RECORD_JOB_WATCH_H

#include "record/cluster/members.h"
#include "record/job/hang.h"
#include "record/job/parent.h"
#include "record/job/verdicts.h"

struct vs_watch {
	const struct vs_record_options *options;
	struct vs_recording recording;
	struct vs_parent parent;
	struct vs_members members;
	struct vs_ranks ranks;
	struct vs_cluster cluster;
	struct vs_watchdog watchdog;
	uint64_t snapshot_ns; /* when the latest snapshot for a stall was done */
	struct vs_verdicts verdicts;
	uint64_t verdict_ns; /* when one is due, or 0 */
	uint64_t told_ns;    /* when the latest hang was found, or 0 */
	bool ending;
};

/* Returns when the job is over: true if a recorder ended it. */
bool vs_watch_job(struct vs_watch *watch);

#endif
