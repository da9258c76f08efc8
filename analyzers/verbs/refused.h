/* Findings for calls that were refused, once it is known that harm came of it. */
#ifndef VS_ANALYZERS_VERBS_REFUSED_H
#define VS_ANALYZERS_VERBS_REFUSED_H

#include "analyzers/verbs/transfers.h"

/* The finding shows at `time`, as for vs_add_omission(). */
struct vs_node *vs_report_refusal(struct vs_graph *graph, const struct vs_refusal *refusal,
				  int64_t time);
/* The change of its state that was refused, or NULL. */
const struct vs_refusal *vs_refused_transition(const struct vs_qp *qp);

/* These give it its kind, reason and words. */
void vs_word_refused_post(struct vs_node *finding, const struct vs_refusal *refusal);
void vs_word_refused_set_up(struct vs_node *finding, const struct vs_refusal *refusal);
void vs_word_refused_registration(struct vs_node *finding, const struct vs_refusal *refusal);
void vs_word_refused_teardown(struct vs_node *finding, const struct vs_refusal *refusal);
/* False unless it failed for the many objects of its type that one line has made. */
bool vs_word_leak(struct vs_node *finding, const struct vs_refusal *refusal);

/* For a refused send on a known QP: whether even an empty queue would not have taken it. */
bool vs_is_oversized_send(const struct vs_refusal *refusal);
bool vs_is_too_long(const struct vs_qp *qp, const struct vs_wqe *send);
void vs_say_too_long(struct vs_node *finding, const struct vs_qp *qp, const struct vs_wqe *send);
void vs_say_untimely(struct vs_node *finding, const struct vs_qp *qp, uint8_t state);

#endif
