/* A verdict, for people and for programs. */
#ifndef VS_INSPECT_VERDICT_VERDICT_H
#define VS_INSPECT_VERDICT_VERDICT_H

#include "analyzers/core/verdict.h"

#include <jansson.h>

void vs_print_verdict(struct vs_verdict *verdict);
json_t *vs_verdict_json(struct vs_verdict *verdict);

/* The same two for its causal graph. */
void vs_print_graph(struct vs_verdict *verdict);
json_t *vs_causal_graph_json(struct vs_verdict *verdict);

/* As a list for `sbatch --exclude`, or nothing. */
void vs_print_guilty_hosts(struct vs_verdict *verdict);

/* For the rest of the folder. */
/* Nothing, and an empty array, unless the trace is of `attach`. */
void vs_print_positions(struct vs_verdict *verdict);
json_t *vs_positions_json(struct vs_verdict *verdict);
const char *vs_confidence_name(enum vs_confidence confidence);
const char *vs_evidence_text(struct vs_pool *pool, const struct vs_evidence *item);
/* By how much the host's time of day was ahead of the reference's. */
int64_t vs_clock_lead(const struct vs_verdict *verdict, const struct vs_clock *clock);
/* The set must be settled. */
json_t *vs_ranks_json(const struct vs_processes *set);

#endif
