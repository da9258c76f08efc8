/*
 * A flush or detach of a send buffer waits for the buffered sends in it. A process's `buffered`
 * holds those that are not known to have been received.
 */
#ifndef VS_REPLAY_LAYERS_MPI_FLUSHES_H
#define VS_REPLAY_LAYERS_MPI_FLUSHES_H

#include "replay/layers/mpi/mpi.h"

static inline bool vs_is_flush(const struct vs_op *op)
{
	return op->kind == VS_LOCAL_OP && vs_mpi_info(op->at.function)->variety == VS_IS_BUFFER;
}

/* The send that stands for all that it waits for, or NULL. */
const struct vs_op *vs_send_to_flush(const struct vs_op *flush);
void vs_need_flush(struct vs_needs *needs, struct vs_need *need, const struct vs_op *flush);

#endif
