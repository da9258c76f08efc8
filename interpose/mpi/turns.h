/*
 * Tells when two threads are in collectives on one communicator. The times of their events cannot:
 * one may be stamped late. Without a lock it may miss a meeting, but it never makes one up.
 */
#ifndef VS_INTERPOSE_MPI_TURNS_H
#define VS_INTERPOSE_MPI_TURNS_H

#include "interpose/mpi/call.h"

#define VS_TURNS 64

/* A communicator's id above a thread's; or 0. */
struct __attribute__((aligned(64))) vs_turn {
	_Atomic uint64_t holder;
};

extern struct vs_turn vs_turns[VS_TURNS];
extern VS_THREAD_LOCAL struct vs_turn *vs_own_turn;

/* After the opening event of a collective. */
static inline void vs_take_turn(uint32_t comm)
{
	struct vs_turn *turn = &vs_turns[comm % VS_TURNS];
	uint64_t holder = VS_PEEK(turn->holder);

	if (VS_UNLIKELY(holder >> 32 == comm))
		VS_EMIT(mpi_threads_met, .other = (uint32_t)holder);
	VS_POKE(turn->holder, (uint64_t)comm << 32 | vs_self.tid);
	vs_own_turn = turn;
}

static inline void vs_end_turn(void)
{
	if (!vs_own_turn)
		return;
	VS_POKE(vs_own_turn->holder, 0);
	vs_own_turn = NULL;
}

#endif
