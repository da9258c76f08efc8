/* The unmatched operations that a call which failed would have met. */
#ifndef VS_ANALYZERS_MPI_STRANDED_H
#define VS_ANALYZERS_MPI_STRANDED_H

#include "analyzers/mpi/calls.h"

/* It starts out zeroed, and is filled at its first use. */
struct vs_stranded {
	struct vs_map lists;
};

void vs_link_stranded(struct vs_stranded *stranded, struct vs_node *finding,
		      const struct vs_op *failed);
void vs_stranded_clear(struct vs_stranded *stranded);

#endif
