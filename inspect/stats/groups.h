/* Merges the rows of like ranks, so that a large job's table is short and shows those that differ.
 */
#ifndef VS_INSPECT_STATS_GROUPS_H
#define VS_INSPECT_STATS_GROUPS_H

#include "inspect/stats/figures.h"

/* For a job of so many ranks, and a run of that length. */
void vs_allow_groups(struct vs_table *table, size_t ranks, int64_t ns);

/*
 * NULL if the table is not grouped. Else up to `most` `rows`, and in `more` how many of the table's
 * they leave out. A row begins with a text, and has [least, most] where its ranks' figures differ.
 */
json_t *vs_group_rows(struct vs_figures *figures, const struct vs_table *table, size_t most);

#endif
