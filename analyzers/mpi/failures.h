/* An MPI call that failed, and its finding. errors.c says which calls did, and which of them
 * matter. */
#ifndef VS_ANALYZERS_MPI_FAILURES_H
#define VS_ANALYZERS_MPI_FAILURES_H

#include "analyzers/mpi/bad_arguments.h"
#include "analyzers/mpi/calls.h"

struct vs_failure {
	struct vs_op *op; /* which it holds; or NULL */
	struct vs_mark call;
	enum vs_kind kind;
	enum vs_mpi_error error;
	int64_t returned; /* the latest time at this line; VS_NEVER if it did not */
	bool has_crashed;
	struct vs_bad_argument bad;
	struct vs_arguments arguments; /* none, if the trace lacks them */

	/* Programs expect errors from this call. The rank's `calls` and `file_calls` by then. */
	bool is_probe;
	uint64_t calls, file_calls;

	/* What the rank held too many of, if anything, and the line that made most of them. */
	bool of_comms;
	size_t held, from_line;
	struct vs_mark made;
};

/* Fills in the last four. False if the rank holds few communicators and requests. */
bool vs_find_leak(struct vs_failure *failure);

/* With its summary, evidence and advice, but no edge. */
struct vs_node *vs_add_failure(struct vs_graph *graph, const struct vs_failure *failure);
/* Adds another rank whose share of the same collective failed. */
void vs_cite_failure(struct vs_node *finding, const struct vs_failure *failure);

#endif
