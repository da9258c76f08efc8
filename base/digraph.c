#include "base/digraph.h"

#include <stdint.h>
#include <sys/param.h>

#define UNPLACED SIZE_MAX

struct vs_digraph vs_digraph_new(size_t count)
{
	return (struct vs_digraph){ count, vs_alloc(count, sizeof(struct vs_successors)) };
}

void vs_digraph_clear(struct vs_digraph *graph)
{
	for (size_t i = 0; i < graph->count; i++)
		free(graph->of[i].all.at);
	free(graph->of);
}

void vs_add_arc(struct vs_digraph *graph, size_t from, size_t to)
{
	VS_PUSH(graph->of[from].all, to);
}

/* Tarjan's algorithm, without recursion: a ring of ranks is as deep as it is long. */
struct visit {
	size_t order, lowest; /* from 1 */
	size_t arcs_done, parent, below;
};

struct search {
	struct visit *visits;
	size_t *components;
	size_t visited, found, top;
};

static size_t enter(struct search *search, size_t vertex, size_t parent)
{
	search->visited++;
	search->visits[vertex] =
		(struct visit){ search->visited, search->visited, 0, parent, search->top };
	search->components[vertex] = UNPLACED;
	return search->top = vertex;
}

static size_t leave(struct search *search, size_t vertex)
{
	const struct visit *visit = &search->visits[vertex];

	if (visit->lowest != visit->order) {
		struct visit *parent = &search->visits[visit->parent];

		parent->lowest = MIN(parent->lowest, visit->lowest);
		return visit->parent;
	}
	while (search->components[vertex] == UNPLACED) {
		search->components[search->top] = search->found;
		search->top = search->visits[search->top].below;
	}
	search->found++;
	return visit->parent;
}

size_t *vs_components(const struct vs_digraph *graph)
{
	struct search search = { vs_alloc(graph->count, sizeof(struct visit)),
				 vs_alloc(graph->count, sizeof(size_t)), .top = UNPLACED };

	for (size_t start = 0; start < graph->count; start++) {
		size_t at = search.visits[start].order ? UNPLACED : enter(&search, start, UNPLACED);

		while (at != UNPLACED) {
			struct visit *visit = &search.visits[at];
			size_t next;

			if (visit->arcs_done == graph->of[at].all.len) {
				at = leave(&search, at);
				continue;
			}
			next = graph->of[at].all.at[visit->arcs_done++];
			if (!search.visits[next].order)
				at = enter(&search, next, at);
			else if (search.components[next] == UNPLACED)
				visit->lowest = MIN(visit->lowest, search.visits[next].order);
		}
	}
	free(search.visits);
	return search.components;
}
