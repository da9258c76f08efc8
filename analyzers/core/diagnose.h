/* From a job's events to its verdict. */
#ifndef VS_ANALYZERS_CORE_DIAGNOSE_H
#define VS_ANALYZERS_CORE_DIAGNOSE_H

#include "analyzers/core/analyzer.h"
#include "analyzers/core/verdict.h"

/* Call it before the job's first event, with vs_analyzers or another such list that outlasts it. */
struct vs_diagnosis *vs_diagnosis_begin(struct vs_job *job,
					const struct vs_analyzer *const *analyzers);
/* Notes a part of the trace that could not be read. */
void vs_diagnosis_damage(struct vs_diagnosis *diagnosis, const char *sentence);
/* Call it after vs_job_finish(). It frees the diagnosis. The verdict must not outlive the job. */
struct vs_verdict *vs_diagnosis_end(struct vs_diagnosis *diagnosis);

#endif
