/* Tells the user what a finished trace lacks. Silent when it lacks nothing. */
#ifndef VS_RECORD_LOSSES_H
#define VS_RECORD_LOSSES_H

#include "record/cluster/peers.h"
#include "record/job/ranks.h"
#include "record/lttng/state.h"

void vs_report_losses(const struct vs_state *state, const struct vs_ranks *ranks, bool lossless);
/* If there was none. `host` may be NULL. */
void vs_report_no_rank(const struct vs_ranks *ranks, const char *host);
/* For the recorder around a launcher. */
void vs_report_other_hosts(const struct vs_peers *peers, const struct vs_ranks *ranks);

#endif
