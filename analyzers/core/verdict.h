/* What a diagnosis says. It must not outlive the job. */
#ifndef VS_ANALYZERS_CORE_VERDICT_H
#define VS_ANALYZERS_CORE_VERDICT_H

#include "analyzers/core/graph.h"

enum vs_outcome { VS_HEALTHY, VS_RUNNING, VS_HUNG, VS_FAILED, VS_UNKNOWN };

struct vs_verdict {
	struct vs_graph graph; /* its pool has all strings */
	enum vs_outcome outcome;
	const char *headline;
	VS_ARRAY(struct vs_node *) findings; /* the root of what stopped the job first */
	struct vs_coverage coverage;
	VS_ARRAY(const struct vs_layer *) layers; /* whose traffic was seen */
	bool is_damaged;
	bool is_quick; /* `events_wrapped` includes those that were left unread */
	int ranks;
	uint64_t events, events_lost, events_wrapped;
	VS_ARRAY(const struct vs_host *) hosts;
	const struct vs_clock *reference_clock; /* that the others were fitted to; or NULL */
};

void vs_verdict_free(struct vs_verdict *verdict);

void vs_add_coverage(struct vs_verdict *verdict);
/* After its findings. A headline that it has by then sums up the job better than its ranks do. */
void vs_find_outcome(struct vs_verdict *verdict);
/* Their parts for ranks that were only sampled. */
void vs_add_sampling_coverage(struct vs_verdict *verdict);
void vs_find_sampled_outcome(struct vs_verdict *verdict);
/* Sets the outcome and the headline of `verdict`. */
#define VS_OUTCOME(word, ...) \
	(verdict->outcome = VS_##word, \
	 verdict->headline = vs_text(&verdict->graph.pool, __VA_ARGS__))
/* Whether what it hides could change this verdict. */
bool vs_matters(const struct vs_verdict *verdict, const struct vs_blind_spot *spot);

#endif
