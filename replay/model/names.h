/* How the model's things are called in a sentence. Ranks are always those of MPI_COMM_WORLD. */
#ifndef VS_REPLAY_MODEL_NAMES_H
#define VS_REPLAY_MODEL_NAMES_H

#include "replay/layers/mpi/mpi.h"

struct vs_processes {
	VS_ARRAY(const struct vs_process *) all;
};

/* Adds a process that is not NULL. vs_processes_settle() orders them by rank, and drops repeats. */
void vs_processes_add(struct vs_processes *set, const struct vs_process *process);
void vs_processes_settle(struct vs_processes *set);
bool vs_processes_has(const struct vs_processes *set, const struct vs_process *process);
void vs_processes_clear(struct vs_processes *set);

/* "rank 3", "ranks 0, 1 and 4-7". It settles the set. */
const char *vs_ranks_name(struct vs_pool *pool, struct vs_processes *set);
const char *vs_process_name(struct vs_pool *pool, const struct vs_process *process);
/* "rank 3", "any rank". */
const char *vs_member_name(struct vs_pool *pool, const struct vs_comm *comm, int member);
const char *vs_tag_name(struct vs_pool *pool, int tag);
const char *vs_comm_name(struct vs_pool *pool, const struct vs_comm *comm);
/* "MPI_Send"; "MPI_Bcast #2" for the second collective on its communicator. */
const char *vs_call_name(struct vs_pool *pool, const struct vs_mark *mark);
/* "SIGSEGV". */
const char *vs_signal_name(struct vs_pool *pool, int signal);

/* "512 bytes to rank 1, tag 7, on MPI_COMM_WORLD". */
const char *vs_op_details(struct vs_pool *pool, const struct vs_op *op);
/* "a message from rank 1 with tag 7", "its send to rank 2 with tag 0". */
const char *vs_op_phrase(struct vs_pool *pool, const struct vs_op *op);
/* "#2 on MPI_COMM_WORLD, root 0, 4 bytes, MPI_SUM". */
const char *vs_part_details(struct vs_pool *pool, const struct vs_collective *collective,
			    int member);

#endif
