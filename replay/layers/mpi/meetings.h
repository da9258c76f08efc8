/*
 * Meetings: calls in which two groups make an intercommunicator, and neither knows the other's
 * processes. The side that returns first gets one whose second group is unknown. The other joins it
 * if only these two can have met; or else gets one of its own.
 */
#ifndef VS_REPLAY_LAYERS_MPI_MEETINGS_H
#define VS_REPLAY_LAYERS_MPI_MEETINGS_H

#include "replay/layers/mpi/comms.h"

bool vs_is_meeting(const struct vs_ev_mpi_comm *made);
void vs_go_to_meeting(const struct vs_ev_mpi_meeting *meeting, const struct vs_mark *at);
/* Fills in the handle, if the communicator spans worlds and the caller's own group is known. */
void vs_leave_meeting(struct vs_handle *handle, const struct vs_ev_mpi_comm *made,
		      const struct vs_mark *at);
void vs_side_free(void *side);

#endif
