/*
 * What is on its way to a process: which receive each message meets, and
 * what each CQ should hold.
 */
#ifndef VS_ANALYZERS_VERBS_DELIVERIES_H
#define VS_ANALYZERS_VERBS_DELIVERIES_H

#include "analyzers/verbs/transfers.h"

/* A message that its receiver has not polled and its sender has not seen succeed. */
struct vs_delivery {
	const struct vs_wqe *message;
	const struct vs_wqe *receive; /* NULL if none is left for it */
	bool is_guess;		      /* an SRQ serves its QPs in an order that no trace shows */
};

/* Steps on to the next message to `to`. `delivery` starts out zeroed. */
bool vs_next_delivery(const struct vs_connection *to, struct vs_delivery *delivery);

/* Completions that nothing in the trace keeps from having been made, and that were not polled. */
struct vs_entries {
	uint64_t count;
	const struct vs_wqe *first; /* a send of this process, or a message to it */
	const struct vs_qp *from;   /* the QP that it was posted on; NULL for a datagram */
	bool first_is_message;
	bool is_certain; /* the other end has seen that one arrive */
	bool any_solicited;
};

struct vs_entries vs_unpolled(const struct vs_cq *cq);
void vs_cite_entry(struct vs_node *finding, const struct vs_entries *entries, const char *remark);

/* Whether its port has timed out again and again. That counts for the whole host. */
bool vs_keeps_resending(const struct vs_connection *end);

#endif
