/*
 * Under --ring, keeps a trace bounded and yet readable from wherever the ring begins.
 *
 * Objects that programs make without end get a ring's worth of the set-up channel, and after that
 * go into the ring. A checkpoint, a few times in each turn, restates those of them that still live,
 * and the MPI calls and operations in flight. For the provider, under its lock.
 */
#ifndef VS_TRACEPOINTS_KEEPER_H
#define VS_TRACEPOINTS_KEEPER_H

#include "tracepoints/events.h"

/* The set-up events that may go into the ring. There their `setup_seq` is 0. */
#define VS_PASSING_EVENTS(X) \
	X(mr_reg) \
	X(ah_create) \
	X(destroy) \
	X(unmap) X(mpi_comm) X(mpi_comm_free) X(mpi_callback) X(verb_call) X(qp_state) X(fork)

/* Forgets all. `ring` is in bytes. */
void vs_keeper_start(uint64_t ring);

/* Takes note of a numbered event. Returns whether it goes into the ring. */
bool vs_keeper_note(enum vs_event_id id, const struct vs_head *event);

/* For an event that it need not see. */
void vs_keeper_count(size_t bytes);

/* Hands `write` the events of a checkpoint, if one is due. They are to go into the ring. */
void vs_keeper_checkpoint(void (*write)(enum vs_event_id id, struct vs_head *event));

#endif
