/* The sessions that are open, and the world as they know it. */
#ifndef VS_INTERPOSE_MPI_SESSIONS_H
#define VS_INTERPOSE_MPI_SESSIONS_H

#include "interpose/mpi/call.h"

/* In any call that opens or closes MPI, before the real one; and after it. */
void vs_sessions_enter(const struct vs_call *call);
void vs_sessions_leave(const struct vs_call *call, enum vs_mpi_error error);

/* Calls `use` with the group of the process set mpi://WORLD, if a session is open. */
void vs_with_session_world(void (*use)(uintptr_t group, void *data), void *data);

#endif
