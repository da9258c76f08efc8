/* For a connection whose ends do not name each other: which other end was meant. */
#ifndef VS_ANALYZERS_VERBS_COUNTERPART_H
#define VS_ANALYZERS_VERBS_COUNTERPART_H

#include "analyzers/verbs/transfers.h"

struct vs_counterpart {
	const struct vs_connection *meant; /* or NULL */
	const struct vs_connection *rival; /* fits as well, and would put the fault elsewhere */
};

/* Whether `from` has the QP number and the address of `to`. */
bool vs_names(const struct vs_connection *from, const struct vs_connection *to);
struct vs_counterpart vs_find_counterpart(const struct vs_connection *here);

#endif
