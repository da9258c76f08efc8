/* The rank-to-rank matrix. A large job's is added up in blocks of neighbouring ranks. */
#include "inspect/output.h"
#include "inspect/report/report.h"

#include <sys/param.h>

#define MAX_SIDE 128

struct cell {
	struct vs_volume mpi, verbs, library, one_sided;
};

/* The first rank of each block, and what the block is called. */
static json_t *blocks_json(const struct vs_figures *figures, size_t block)
{
	const struct vs_party *parties = figures->parties.at;
	json_t *blocks = json_array();

	for (size_t i = 0; i < figures->parties.len; i += block) {
		const struct vs_process *first = parties[i].process;
		const struct vs_process *last =
			parties[MIN(i + block, figures->parties.len) - 1].process;

		json_array_append_new(
			blocks, json_pack("{s:o, s:o}", "rank", vs_json_rank(first), "name",
					  first == last ? json_string(first->name)
							: json_sprintf("ranks %d-%d", first->rank,
								       last->rank)));
	}
	return blocks;
}

json_t *vs_matrix_json(const struct vs_figures *figures)
{
	int parties = (int)figures->parties.len, block = MAX(howmany(parties, MAX_SIDE), 1);
	int side = howmany(parties, block);
	struct cell *cells = vs_alloc((size_t)side * side, sizeof(*cells));
	/* By process: its place among the parties, from 1. */
	VS_FREED int *places = vs_alloc(figures->tally->job->processes.len, sizeof(*places));
	json_t *used = json_array();

	for (int i = 0; i < parties; i++)
		places[figures->parties.at[i].process->number] = i + 1;
	VS_EACH_VALUE(struct vs_pair_tally, pair, figures->tally->pairs) {
		int from = places[pair->from->number] - 1, to = places[pair->to->number] - 1;
		struct cell *cell;

		if (from < 0 || to < 0)
			continue;
		cell = &cells[from / block * side + to / block];
		vs_add_volume(&cell->mpi, pair->mpi.count, pair->mpi.bytes);
		vs_add_volume(&cell->verbs, pair->verbs.count, pair->verbs.bytes);
		vs_add_volume(&cell->library, pair->library.count, pair->library.bytes);
		vs_add_volume(&cell->one_sided, pair->one_sided.count, pair->one_sided.bytes);
	}
	for (int i = 0; i < side * side; i++)
		if (cells[i].mpi.count || cells[i].verbs.count || cells[i].library.count ||
		    cells[i].one_sided.count)
			json_array_append_new(
				used,
				json_pack("[iIIIIIIII]", i, cells[i].mpi.count, cells[i].mpi.bytes,
					  cells[i].verbs.count, cells[i].verbs.bytes,
					  cells[i].library.count, cells[i].library.bytes,
					  cells[i].one_sided.count, cells[i].one_sided.bytes));
	free(cells);
	return json_pack("{s:i, s:i, s:o, s:o}", "side", side, "block", block, "blocks",
			 blocks_json(figures, (size_t)block), "cells", used);
}
