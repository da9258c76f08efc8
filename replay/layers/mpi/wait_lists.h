/*
 * Waits on long arrays, whose events tell only what has changed. Following them costs as little:
 * such a call's `ops` are only those that it has finished, and the rest are looked up on demand.
 */
#ifndef VS_REPLAY_LAYERS_MPI_WAIT_LISTS_H
#define VS_REPLAY_LAYERS_MPI_WAIT_LISTS_H

#include "replay/layers/mpi/mpi.h"

/* For an event of the thread's present call that has a `list`. */
void vs_change_wait_list(struct vs_thread *thread, const struct vs_ev_mpi_wait *wait);
/* The present call, which has a list, was an empty poll. */
void vs_poll_wait_list(struct vs_thread *thread);
void vs_end_polling_wait_lists(struct vs_thread *thread);
void vs_forget_wait_lists(struct vs_thread *thread);

/* These two with all that they wait for. Valid until the thread's next event. */
const struct vs_call *vs_whole_call(const struct vs_thread *thread);
const struct vs_call *vs_whole_polling(const struct vs_thread *thread);

#endif
