/*
 * Partitioned sends and receives. The n-th request with an envelope meets the n-th at the other
 * end, start for start, and never an ordinary message. The job's `partitioned` holds the starts
 * that have no partner.
 */
#ifndef VS_REPLAY_LAYERS_MPI_PARTITIONS_H
#define VS_REPLAY_LAYERS_MPI_PARTITIONS_H

#include "replay/layers/mpi/mpi.h"

struct vs_partitions {
	uint32_t ordinal, round, count;
	uint32_t unready, first_unready; /* of a send */
	int64_t as_of;
	struct vs_mark marked; /* the latest call that marked any as ready */
	struct vs_op *send;    /* of a receive, once they are matched */
};

static inline bool vs_is_partitioned(const struct vs_op *op)
{
	return op->at.function == VS_MPI_Psend_init || op->at.function == VS_MPI_Precv_init;
}

/* The operation itself or its partner, if that is a send with a partition that is not ready. */
const struct vs_op *vs_unready_send(const struct vs_op *op);
/* Whether gaps leave open what the other end has started. */
bool vs_partitions_are_hidden(const struct vs_op *op);

/* For the rest of the layer. */
void vs_note_partitions(const struct vs_ev_mpi_partitions *event, const struct vs_mark *at);
void vs_withdraw_partitioned(struct vs_op *op);
void vs_partitions_note_gap(const struct vs_process *process);
void vs_need_partitions(struct vs_needs *needs, struct vs_need *need, const struct vs_op *op);

#endif
