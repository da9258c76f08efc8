/* The rank-to-rank matrix. A large job's is added up in blocks of neighbouring ranks. */
#include "inspect/report/report.h"

#include <sys/param.h>

#define MAX_SIDE 128

struct cell {
	struct vs_volume mpi, verbs, library, one_sided;
};

json_t *vs_matrix_json(const struct vs_plan *plan, const struct vs_figures *figures)
{
	int lanes = (int)plan->lanes.len, block = MAX(howmany(lanes, MAX_SIDE), 1);
	int side = howmany(lanes, block);
	struct cell *cells = vs_alloc((size_t)side * side, sizeof(*cells));
	json_t *used = json_array();

	VS_EACH_VALUE(struct vs_pair_tally, pair, figures->tally->pairs) {
		int from = vs_lane_of(plan, pair->from), to = vs_lane_of(plan, pair->to);
		struct cell *cell;

		if (from == VS_NO_LANE || to == VS_NO_LANE)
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
	return json_pack("{s:i, s:i, s:o}", "side", side, "block", block, "cells", used);
}
