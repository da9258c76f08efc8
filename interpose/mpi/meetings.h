/*
 * Calls that make a communicator whose members have none in common: from a group, or by a meeting
 * of two sides. What is recorded lets a reader join the two; they are never told of each other.
 */
#ifndef VS_INTERPOSE_MPI_MEETINGS_H
#define VS_INTERPOSE_MPI_MEETINGS_H

#include "interpose/mpi/call.h"

extern const struct vs_steps vs_group_steps, vs_meeting_steps;

/* Before MPI_Init, and after it: the side of a process that was spawned. */
void vs_expect_parent(void);
void vs_meet_parent(const struct vs_call *call);

#endif
