/* How MPI's things are called in a sentence. Ranks are always those of MPI_COMM_WORLD. */
#ifndef VS_REPLAY_LAYERS_MPI_NAMES_H
#define VS_REPLAY_LAYERS_MPI_NAMES_H

#include "replay/layers/mpi/mpi.h"
#include "replay/model/names.h"

/* "rank 3", "any rank". */
const char *vs_member_name(struct vs_pool *pool, const struct vs_comm *comm, int member);
const char *vs_tag_name(struct vs_pool *pool, int tag);
const char *vs_comm_noun(enum vs_comm_type type);
const char *vs_comm_name(struct vs_pool *pool, const struct vs_comm *comm);

/* "512 bytes to rank 1, tag 7, on MPI_COMM_WORLD". */
const char *vs_op_details(struct vs_pool *pool, const struct vs_op *op);
/* "a message from rank 1 with tag 7", "its send to rank 2 with tag 0". */
const char *vs_op_phrase(struct vs_pool *pool, const struct vs_op *op);
/* "#2 on MPI_COMM_WORLD, root 0, 4 bytes, MPI_SUM". */
const char *vs_part_details(struct vs_pool *pool, const struct vs_collective *collective,
			    int member);
/* "8 MPI_INT to byte 16 of rank 1, on the window from ...". `access` may be NULL. */
const char *vs_rma_details(struct vs_pool *pool, const struct vs_rma *access);
/* "exclusive lock on rank 0". `target` may be VS_ANY. */
const char *vs_lock_text(struct vs_pool *pool, const struct vs_comm *window, int target,
			 bool exclusive);
const char *vs_epoch_details(struct vs_pool *pool, const struct vs_process *process,
			     const struct vs_ev_mpi_epoch *epoch);

#endif
