/*
 * One family of causes. An analyzer may watch the model as it is built. At the end it adds every
 * fault that it can support, with edges to what that led to. Their order does not matter.
 */
#ifndef VS_ANALYZERS_CORE_ANALYZER_H
#define VS_ANALYZERS_CORE_ANALYZER_H

#include "analyzers/core/ranks.h"

struct vs_analyzer {
	size_t notes_size; /* zeroed bytes, which all its functions get */
	void (*watch)(void *notes, struct vs_job *job); /* before the first event; may be NULL */
	void (*conclude)(void *notes, const struct vs_state *state, struct vs_graph *graph);
	void (*release)(void *notes); /* may be NULL */
	/* Adds detail to any finding, whoever made it; either this or `conclude` may be NULL. */
	void (*annotate)(struct vs_node *finding);
};

/* NULL ends it. It is in analyzers/list.c. */
extern const struct vs_analyzer *const vs_analyzers[];

#endif
