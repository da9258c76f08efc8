/* Finds the unmatched operations that one of the opposite kind may have been meant for. */
#ifndef VS_ANALYZERS_MPI_PARTNERS_H
#define VS_ANALYZERS_MPI_PARTNERS_H

#include "analyzers/mpi/calls.h"

/* It starts out zeroed. */
struct vs_partners {
	struct vs_map lists;
	size_t count;
};

void vs_add_partner(struct vs_partners *partners, const struct vs_op *op);
void vs_partners_clear(struct vs_partners *partners);

struct vs_partner {
	const struct vs_op *op;
	size_t number;
};
typedef VS_ARRAY(struct vs_partner) vs_partner_list;

/*
 * Those that share its sender or its receiver, in the order of their adding. Of very many, it gives
 * the first with its tag, the first between its two ends, and the first of all. free() its `at`.
 */
vs_partner_list vs_partners_of(const struct vs_partners *partners, const struct vs_op *op);

#endif
