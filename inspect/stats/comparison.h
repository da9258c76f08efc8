/* What changed between two runs. It copies what it needs, so only one trace is open at a time. */
#ifndef VS_INSPECT_STATS_COMPARISON_H
#define VS_INSPECT_STATS_COMPARISON_H

#include "inspect/stats/figures.h"

enum { VS_RUN_A, VS_RUN_B, VS_RUNS };

enum vs_change_table { VS_RANK_CHANGES, VS_BETWEEN_CHANGES, VS_LINE_CHANGES, VS_CHANGE_TABLES };

struct vs_run {
	const char *trace, *waiting; /* `waiting` may be NULL */
	int ranks, straggler;	     /* -1 if none stands out */
	int64_t duration;
	bool is_partial, has_whole_counts;
};

/* Starts out zeroed. */
struct vs_comparison {
	struct vs_pool pool;
	struct vs_run runs[VS_RUNS];
	struct vs_map changes[VS_CHANGE_TABLES];
	struct vs_table tables[VS_CHANGE_TABLES]; /* the largest change first */
	const char *largest;			  /* a sentence, or NULL */
	VS_ARRAY(const char *) notes;
};

void vs_add_run(struct vs_comparison *comparison, int run, const char *trace,
		const struct vs_figures *figures);
/* After both runs. */
void vs_compare_runs(struct vs_comparison *comparison);
void vs_comparison_clear(struct vs_comparison *comparison);

/* `most` is the number of rows of each table. */
void vs_print_comparison(struct vs_comparison *comparison, size_t most);
void vs_write_comparison_json(FILE *file, const struct vs_comparison *comparison);

#endif
