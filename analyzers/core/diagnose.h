/* From a job's events to its verdict. */
#ifndef VS_ANALYZERS_CORE_DIAGNOSE_H
#define VS_ANALYZERS_CORE_DIAGNOSE_H

#include "analyzers/core/state.h"
#include "analyzers/core/verdict.h"

/* Call it before the job's first event. */
struct vs_diagnosis *vs_diagnosis_begin(struct vs_job *job);
/* Notes a part of the trace that could not be read. */
void vs_diagnosis_damage(struct vs_diagnosis *diagnosis, const char *sentence);
/* Call it after vs_job_finish(). It frees the diagnosis. The verdict must not outlive the job. */
struct vs_verdict *vs_diagnosis_end(struct vs_diagnosis *diagnosis);

/* Its steps after the analyzers have spoken, in order. */
void vs_rank_findings(const struct vs_state *state, struct vs_verdict *verdict);
void vs_add_protocol(struct vs_finding *finding); /* which the ranker calls */
/* Returns the sentence about a one-sided collective that ranks are stuck in, or NULL. */
const char *vs_add_consequences(const struct vs_state *state, struct vs_finding *root);
void vs_add_coverage(const struct vs_state *state, struct vs_verdict *verdict);

#endif
