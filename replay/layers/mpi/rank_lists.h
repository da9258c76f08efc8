/*
 * A communicator's list of ranks, as runs. Every member tells of the whole list, so what is done
 * for each of them must cost only as much as the runs do.
 */
#ifndef VS_REPLAY_LAYERS_MPI_RANK_LISTS_H
#define VS_REPLAY_LAYERS_MPI_RANK_LISTS_H

#include "base/memory.h"

#include <stdint.h>

struct vs_rank_run {
	int32_t first, count, stride;
};

/* It starts out zeroed, and may be VS_FREED. Equal lists have equal runs. */
struct vs_rank_list {
	VS_ARRAY(struct vs_rank_run) runs;
	int size;
};

/* Ranks are below `size`, and are moved up by `shift` as round a ring. */
struct vs_numbering {
	int size, shift;
};

int32_t vs_renumbered(const struct vs_numbering *numbering, int64_t rank);
/* `runs` are as in `mpi_comm`. False if the numbering lacks one of them, or has fewer ranks. */
bool vs_add_runs(struct vs_rank_list *list, const int32_t *runs, size_t length,
		 const struct vs_numbering *numbering);
/* -1 past its end. */
int32_t vs_listed_rank(const struct vs_rank_list *list, int place);
uint64_t vs_rank_list_digest(const struct vs_rank_list *list);
void vs_write_out_ranks(const struct vs_rank_list *list, int32_t *ranks);

#endif
