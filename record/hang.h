/* The watchdog behind --hang-timeout. It only reads the ranks' status pages. */
#ifndef VS_RECORD_HANG_H
#define VS_RECORD_HANG_H

#include "record/ranks.h"

struct vs_watchdog {
	uint64_t limit_ns;
	uint64_t progress_ns; /* when a rank last completed communication */
	bool barked;	      /* a capture since then left the job running */
};

/* Call often. True while a rank has waited for the limit and none got on. */
bool vs_job_hangs(struct vs_watchdog *watchdog, struct vs_ranks *ranks, uint64_t now);

/* Whether every rank of the job shows its progress here. `launched` is vs_recorders(). */
bool vs_sees_all_ranks(const struct vs_ranks *ranks, int launched);

#endif
