/* The nodes that stand for the ranks, and the edges between those that wait for each other. */
#ifndef VS_ANALYZERS_CORE_RANKS_H
#define VS_ANALYZERS_CORE_RANKS_H

#include "analyzers/core/graph.h"

/* Before any analyzer. */
void vs_add_ranks(struct vs_graph *graph);

/* Each of these is NULL for a process that is no rank, and where there is no such thing. */

/* That it goes no further: it waits, is outside all calls, or has ended. */
struct vs_node *vs_rank_node(struct vs_graph *graph, const struct vs_process *process);
/* That it died, was killed, or was lost with its host. */
struct vs_node *vs_end_node(struct vs_graph *graph, const struct vs_process *process);
/* That it began to finalize its runtime. */
struct vs_node *vs_finalize_node(struct vs_graph *graph, const struct vs_process *process);
/* That an operation which a rank waits for does not finish. `need` may be NULL. */
struct vs_node *vs_need_node(struct vs_graph *graph, const struct vs_need *need);

/* Links to what the process left undone whatever had stopped it by the node's time. */
void vs_excuse(struct vs_node *omission, const struct vs_process *process);

#endif
