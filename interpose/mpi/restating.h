/*
 * Rings and traces drop their oldest traffic, while a call or a request may stay open for days. So
 * each time that a thread has filled a part of its ring, it writes those again: a checkpoint.
 */
#ifndef VS_INTERPOSE_MPI_RESTATING_H
#define VS_INTERPOSE_MPI_RESTATING_H

#include "interpose/mpi/requests.h"

/* How many there have been. What a thread records only once, it records again after each. */
extern _Atomic uint32_t vs_checkpoints;

/* Of the event that this thread has just emitted. */
static inline struct vs_origin vs_origin_of(uint32_t seq)
{
	return (struct vs_origin){ vs_latest_stamp(), seq };
}

/* Emits a marker, and then `event` with the `tid` and `call` that it has. */
void vs_restate(const struct vs_origin *origin, enum vs_event_id id, struct vs_head *event);

#endif
