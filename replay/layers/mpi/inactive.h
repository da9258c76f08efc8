/*
 * Persistent requests that were passed to a wait while inactive. That is legal, and matters only if
 * another rank lacks the operation. A process's `inactive` holds the operations that they would
 * have started, until it starts one like them.
 */
#ifndef VS_REPLAY_LAYERS_MPI_INACTIVE_H
#define VS_REPLAY_LAYERS_MPI_INACTIVE_H

#include "replay/layers/mpi/mpi.h"

/* The operation's own mark has the wait's time, and the function and site that made the request. */
struct vs_inactivity {
	struct vs_mark wait;
	uint32_t starts;
	bool is_usual; /* the same line ended its latest start */
};

/* What this member did not start, and would have met `op`; or NULL. */
const struct vs_op *vs_find_unstarted(const struct vs_process *process, const struct vs_op *op);

/* For the rest of the layer. The first takes over a reference. */
void vs_note_inactive(struct vs_op *op);
void vs_note_started(const struct vs_op *op);
void vs_forget_inactive(struct vs_process *process);

#endif
