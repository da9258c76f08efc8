/* The end of a scratch folder, whether its collector lived to see to that or not. */
#ifndef VS_RECORD_LTTNG_RECOVERY_H
#define VS_RECORD_LTTNG_RECOVERY_H

#include "format/heartbeat.h"

#include <sys/types.h>

/*
 * Starts a collector with `socket` as its stdin; `copy` is its second argument, or NULL. Says what
 * fails, and returns its pid or a negative errno.
 */
pid_t vs_start_collector(const char *scratch, const char *copy, int socket);
/* Runs one that only finishes. Returns whether the part then has all that the journal held. */
bool vs_drain_journal(const char *scratch, const char *copy);

/* Says in its heartbeat that the part is finished, and removes the folder. */
void vs_close_part(const char *scratch);

/*
 * For a reader: recovers the journal of a part whose recorder and collector were killed on this
 * host. A copy of the trace, or one that is read-only, is left as it is: then this fills the new
 * folder `stand_in` and returns true, and that is to be read in the part's place.
 */
bool vs_recover_part(const char *trace, const struct vs_heartbeat *heartbeat, const char *stand_in);

/* Recovers and removes what killed runs of this user have left. */
void vs_clear_stale_scratch(void);
void vs_clear_if_stale(const char *scratch);

#endif
