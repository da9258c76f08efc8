/* What became of attempts to connect through the connection manager. */
#ifndef VS_ANALYZERS_CM_ATTEMPTS_H
#define VS_ANALYZERS_CM_ATTEMPTS_H

#include "analyzers/verbs/transfers.h"
#include "replay/layers/cm/cm.h"

/* Whether it listened from before `from`, and was still open at `until`. */
bool vs_listened(const struct vs_listener *listener, int64_t from, int64_t until);
/* The listener that it called, whether or not that listened at the time; or NULL. */
const struct vs_listener *vs_listener_for(const struct vs_attempt *attempt);
/* The process that it was meant for, or NULL. */
const struct vs_process *vs_callee(const struct vs_attempt *attempt);
/* An attempt in the other direction that was under way at the same time, or NULL. */
const struct vs_attempt *vs_crossing(const struct vs_attempt *attempt);
/* Whether the caller's next step after its failure was to end the job. */
bool vs_was_fatal(const struct vs_attempt *attempt);
/* Whether the two processes got a connection after it began, in either direction. */
bool vs_was_made_good(const struct vs_attempt *attempt);
/* Cites the call, the answer and the outcome. */
void vs_cite_attempt(struct vs_node *finding, const struct vs_attempt *attempt);
/* Links the fault to what its two ends went through for want of the connection. */
void vs_explain_attempt(struct vs_node *finding, const struct vs_attempt *attempt);

#endif
