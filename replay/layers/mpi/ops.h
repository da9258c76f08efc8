/* The life of an MPI operation, from the event that starts it to its end. For calls.c. */
#ifndef VS_REPLAY_LAYERS_MPI_OPS_H
#define VS_REPLAY_LAYERS_MPI_OPS_H

#include "replay/layers/mpi/mpi.h"

/* The operations belong to their process's `ops` until they end. */
struct vs_op *vs_start_send(const struct vs_ev_mpi_send *send, const struct vs_mark *at);
struct vs_op *vs_start_receive(const struct vs_ev_mpi_recv *receive, const struct vs_mark *at);
struct vs_op *vs_start_collective(const struct vs_ev_mpi_collective *entry,
				  const struct vs_mark *at);
/* For the request of a one-sided call. `access` is NULL if the model cannot follow that. */
struct vs_op *vs_start_one_sided(uint32_t id, struct vs_rma *access, const struct vs_mark *at);
/* `call` is the present one. */
struct vs_op *vs_start_local(const struct vs_ev_mpi_local *local, const struct vs_mark *call);
/* Notes what the request would have started. `wait` is the present call. */
void vs_pass_over(const struct vs_ev_mpi_inactive *inactive, const struct vs_mark *at,
		  const struct vs_mark *wait);

/* `done` is NULL where the call's return is all that says so. */
void vs_complete_op(struct vs_op *op, const struct vs_ev_mpi_done *done, const struct vs_mark *in);
/* It never took effect, or nothing more will be heard of it. */
void vs_abandon_op(struct vs_op *op);
/* The program let go of its request. It still takes effect. */
void vs_disown_op(struct vs_op *op);

#endif
