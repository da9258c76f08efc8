/* A directed graph over the numbers below `count`. */
#ifndef VS_BASE_DIGRAPH_H
#define VS_BASE_DIGRAPH_H

#include "base/memory.h"

struct vs_successors {
	VS_ARRAY(size_t) all;
};

struct vs_digraph {
	size_t count;
	struct vs_successors *of;
};

struct vs_digraph vs_digraph_new(size_t count);
void vs_digraph_clear(struct vs_digraph *graph);
void vs_add_arc(struct vs_digraph *graph, size_t from, size_t to);

/* Each number's strongly connected component, from 0. Arcs lead to lower ones. free() it. */
size_t *vs_components(const struct vs_digraph *graph);

#endif
