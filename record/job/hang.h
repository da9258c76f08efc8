/* The watchdog behind --hang-timeout. It reads the ranks' status pages, and other hosts'
 * heartbeats. */
#ifndef VS_RECORD_JOB_HANG_H
#define VS_RECORD_JOB_HANG_H

#include "record/cluster/peers.h"

enum vs_suspicion {
	VS_NO_HANG,
	VS_HANG,      /* no rank of the job gets on */
	VS_HANG_HERE, /* none that can be seen does, and some cannot be seen */
};

struct vs_watchdog {
	uint64_t limit_ns;
	uint64_t progress_ns;  /* when a rank of this host last completed communication */
	uint64_t elsewhere_ns; /* when one of another host is known to have */
	bool barked;	       /* a capture since then left the job running */
	struct vs_peers peers; /* as heard since the suspicion arose */
	uint64_t heard_ns;
};

/* Call often. `own` is this recorder's heartbeat. */
enum vs_suspicion vs_check_for_hang(struct vs_watchdog *watchdog, struct vs_ranks *ranks,
				    struct vs_heartbeat *own);

/* Tells the heartbeat which ranks show their progress here, and how long ago they made any. */
void vs_report_progress(const struct vs_watchdog *watchdog, const struct vs_ranks *ranks,
			struct vs_heartbeat *own);

#endif
