/* The nodes that stand for the ranks, and the edges between those that wait for each other. */
#ifndef VS_ANALYZERS_CORE_RANKS_H
#define VS_ANALYZERS_CORE_RANKS_H

#include "analyzers/core/graph.h"

/* Gives each rank its nodes, before any analyzer. */
void vs_add_ranks(struct vs_graph *graph);

/* Those of a process, or NULL if it has none. Its stop is its death, or else its `node`. */
#define vs_rank_node(process) (vs_rank_of(process) ? vs_rank_of(process)->node : NULL)
#define vs_end_node(process) (vs_rank_of(process) ? vs_rank_of(process)->end : NULL)
#define vs_finalize_node(process) (vs_rank_of(process) ? vs_rank_of(process)->finalize : NULL)
#define vs_death_node(process) (vs_has_died(process) ? vs_rank_of(process)->end : NULL)
#define vs_stop_node(process) (vs_death_node(process) ?: vs_rank_node(process))
/* That an operation which a rank waits for does not finish. NULL for NULL. */
struct vs_node *vs_need_node(struct vs_graph *graph, const struct vs_need *need);

/* Links to what the process left undone whatever had stopped it by the node's time. */
void vs_excuse(struct vs_node *omission, const struct vs_process *process);
#define VS_LAST_FAILURE "that failure is the last thing that the rank did"

#endif
