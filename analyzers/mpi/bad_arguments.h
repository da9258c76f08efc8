/* The arguments that MPI forbids though a library may not check, or that explain a failure. */
#ifndef VS_ANALYZERS_MPI_BAD_ARGUMENTS_H
#define VS_ANALYZERS_MPI_BAD_ARGUMENTS_H

#include "replay/layers/mpi/arguments.h"

struct vs_bad_argument {
	enum {
		VS_NONE_BAD,
		VS_OVERLAP,	 /* `value` is an address in both buffers */
		VS_NULL_BUFFER,	 /* `value` is its size */
		VS_DISPLACEMENT, /* `value` is that */
		VS_NULL_ARGUMENT /* `value` is its position */
	} what;
	int64_t value;
	bool is_certain;  /* it is wrong, whatever came of it */
	struct vs_op *op; /* borrowed; or NULL */
};

/* Whether the call's own send and receive buffers overlap, in a way that no library need survive.
 */
bool vs_overlaps_itself(const struct vs_call *call);
/* Of a call that has overlapping buffers, was refused or has crashed. `arguments` may be NULL. */
struct vs_bad_argument vs_find_bad_argument(const struct vs_call *call,
					    const struct vs_arguments *arguments);

/* What goes on from "called MPI_Send with", and the usual fix. */
const char *vs_bad_argument_text(struct vs_pool *pool, const struct vs_bad_argument *bad,
				 const struct vs_arguments *arguments);
const char *vs_bad_argument_advice(const struct vs_bad_argument *bad);

#endif
