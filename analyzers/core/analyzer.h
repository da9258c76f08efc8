/*
 * One family of causes. An analyzer may watch the model as it is built. At the end it adds every
 * fault that it can support, with edges to what that led to. Their order does not matter.
 */
#ifndef VS_ANALYZERS_CORE_ANALYZER_H
#define VS_ANALYZERS_CORE_ANALYZER_H

#include "analyzers/core/ranks.h"

/* Any of its functions may be NULL. */
struct vs_analyzer {
	size_t notes_size; /* zeroed bytes, for the functions that take notes */
	void (*watch)(void *notes, struct vs_job *job); /* before the first event */
	void (*release)(void *notes);
	void (*each_rank)(struct vs_graph *graph, const struct vs_rank *rank);
	void (*conclude)(void *notes, const struct vs_state *state, struct vs_graph *graph);
	void (*annotate)(struct vs_node *finding); /* adds detail to anyone's finding */
};

/* NULL ends it. It is in analyzers/list.c. */
extern const struct vs_analyzer *const vs_analyzers[];

#endif
