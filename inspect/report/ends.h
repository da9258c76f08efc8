/* One end of a connection, or one attempt to connect, as a column of labelled values. */
#ifndef VS_INSPECT_REPORT_ENDS_H
#define VS_INSPECT_REPORT_ENDS_H

#include "base/text.h"
#include "replay/layers/cm/cm.h"

struct vs_entry {
	const char *label, *value; /* `value` is NULL where it is not known, or did not happen */
	const char *clash;	   /* how it contradicts the other end; or NULL */
};

/* Two columns from one function have the same labels in the same order. */
struct vs_entries {
	struct vs_pool *pool;
	VS_ARRAY(struct vs_entry) all;
};

/* Either connection may be NULL. */
void vs_list_end(struct vs_entries *column, const struct vs_qp *qp,
		 const struct vs_connection *here, const struct vs_connection *there);
void vs_list_attempt(struct vs_entries *column, const struct vs_attempt *attempt);

#endif
