/* The end of a scratch folder, whether its collector lived to see to that or not. */
#ifndef VS_RECORD_LTTNG_RECOVERY_H
#define VS_RECORD_LTTNG_RECOVERY_H

#include "format/heartbeat.h"
#include "record/lttng/tails.h"

/* Moves what the buffers hold into the part, says so in its heartbeat, and removes the folder. */
void vs_finish_part(struct vs_sweeper *sweeper);

/*
 * For a reader: recovers the buffers of a part whose recorder and collector were killed on this
 * host. A copy of the trace, or one that is read-only, is left as it is: then this fills the new
 * folder `stand_in` and returns true, and that is to be read in the part's place.
 */
bool vs_recover_part(const char *trace, const struct vs_heartbeat *heartbeat, const char *stand_in);

/* Recovers and removes what killed runs of this user have left. */
void vs_clear_stale_scratch(void);
void vs_clear_if_stale(const char *scratch);

#endif
