/*
 * From the graph to the findings. A root is a node with a kind that no other such node leads to.
 * Where several lead to each other, the earliest stands for them all.
 */
#ifndef VS_ANALYZERS_CORE_ROOTS_H
#define VS_ANALYZERS_CORE_ROOTS_H

#include "analyzers/core/graph.h"

struct vs_nodes {
	VS_ARRAY(struct vs_node *) all;
};

/* One finding. */
struct vs_root {
	struct vs_node *node;
	struct vs_processes alike; /* further ranks that made the same mistake */
	struct vs_nodes effects;   /* all that it leads to and no earlier one does, nearest first */
};

struct vs_roots {
	VS_ARRAY(struct vs_root) all;	 /* those that stop the job first */
	struct vs_processes unexplained; /* stuck ranks that none leads to */
};

/* Puts the nodes in an order that does not depend on who added them, and adds reactions. */
void vs_complete_graph(struct vs_graph *graph);
struct vs_roots vs_find_roots(struct vs_graph *graph);
void vs_roots_clear(struct vs_roots *roots);

/* Adds the evidence of its path, and takes its confidence down to what that bears. */
void vs_follow_path(const struct vs_root *root);
void vs_list_consequences(const struct vs_root *root);
/* For a hang that no root explains. It has no node if the job has not waited long enough. */
struct vs_root vs_add_unexplained_hang(struct vs_graph *graph);

#endif
