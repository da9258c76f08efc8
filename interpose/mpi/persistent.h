/* Persistent requests: collectives, partitioned messages, and waits on those that are inactive. */
#ifndef VS_INTERPOSE_MPI_PERSISTENT_H
#define VS_INTERPOSE_MPI_PERSISTENT_H

#include "interpose/mpi/call.h"

extern const struct vs_steps vs_collective_init_steps, vs_partitioned_init_steps, vs_ready_steps,
	vs_flush_steps;

/* These are for a request that is held. */
void vs_start_persistent(struct vs_call *call, struct vs_request *request);
void vs_persistent_freed(const struct vs_request *request);
/* Whether its being inactive in this wait or test is news that may point to a missing start. */
bool vs_may_lack_start(const struct vs_call *call, const struct vs_request *request);
void vs_emit_inactive(const struct vs_call *call, struct vs_request *request);

/* partitions.c */
void vs_start_partitioned(struct vs_call *call, struct vs_request *request);
void vs_emit_partitions(const struct vs_request *request);
/* After MPI_Parrived has said yes: whether it had not for that partition since the start. */
bool vs_note_arrived(const struct vs_call *call, struct vs_request *request);

/* local_ops.c: gives the call an operation that no other rank has a share in. */
void vs_start_local(struct vs_call *call, uint32_t comm);
void vs_finish_local(struct vs_call *call, enum vs_mpi_error error);

/* waits.c: whether a test that frees nothing has reported only what it had before. */
bool vs_test_repeats_itself(struct vs_call *call);

#endif
