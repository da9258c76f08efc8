/* Findings for calls that were refused, once it is known that harm came of it. */
#ifndef VS_ANALYZERS_VERBS_REFUSED_H
#define VS_ANALYZERS_VERBS_REFUSED_H

#include "analyzers/verbs/transfers.h"

/* The finding shows at `time`, as for vs_find_lapse(). */
struct vs_finding *vs_report_refusal(const struct vs_state *state, struct vs_verdict *verdict,
				     const struct vs_refusal *refusal, int64_t time);

/* These give it its kind, reason and words. */
void vs_word_refused_post(struct vs_finding *finding, const struct vs_state *state,
			  const struct vs_refusal *refusal);
void vs_word_refused_set_up(struct vs_finding *finding, const struct vs_refusal *refusal);
void vs_word_refused_registration(struct vs_finding *finding, const struct vs_refusal *refusal);

bool vs_is_too_long(const struct vs_qp *qp, const struct vs_wqe *send);
void vs_say_too_long(struct vs_finding *finding, const struct vs_qp *qp, const struct vs_wqe *send);
void vs_say_untimely(struct vs_finding *finding, const struct vs_qp *qp, uint8_t state);

#endif
