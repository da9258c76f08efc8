/* The watchdog behind --hang-timeout. It only reads the ranks' status pages. */
#ifndef VS_RECORD_HANG_H
#define VS_RECORD_HANG_H

#include "record/ranks.h"

struct vs_watchdog {
	uint64_t limit_ns;
	uint64_t progress_ns; /* when a rank last completed communication */
	bool barked;	      /* since then */
};

/* Call often. True, once for each stall, when a rank has waited for the limit and none got on. */
bool vs_job_hangs(struct vs_watchdog *watchdog, struct vs_ranks *ranks, uint64_t now);

/*
 * Whether every rank of the job shows its progress here. `launched` is the number of recorders: 1,
 * or inside a launcher the size that it gave, which is -1 if it gave none.
 */
bool vs_sees_all_ranks(const struct vs_ranks *ranks, int launched);

#endif
