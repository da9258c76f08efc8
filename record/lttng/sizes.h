/* What a recording may take of this host, and how its buffers and files are sized to that. */
#ifndef VS_RECORD_LTTNG_SIZES_H
#define VS_RECORD_LTTNG_SIZES_H

#include "record/lttng/state.h"

/* A rank's status page and first rings. */
#define VS_RANK_BYTES (256 * VS_KIB)

/* Sets the sizes in `state`, whose `ring` and `ranks` are set. */
void vs_size_recording(struct vs_state *state, const char *scratch);

/* Whether this process's limits, which the job has too, will do. Says which is too low. */
bool vs_limits_suffice(const struct vs_state *state);

/* For us and LTTng's daemons, which fail obscurely where one is too low. */
void vs_raise_limits(void);
/* As they start, the daemons close every descriptor that the limit allows, one by one. */
void vs_limit_daemons(void);

#endif
