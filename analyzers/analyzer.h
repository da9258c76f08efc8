/*
 * One family of causes. An analyzer may watch the model as it is built, and at the end adds every
 * finding that it can support. Which of them is the root is the ranker's business.
 */
#ifndef VS_ANALYZERS_ANALYZER_H
#define VS_ANALYZERS_ANALYZER_H

#include "analyzers/scene.h"
#include "analyzers/verdict.h"

struct vs_analyzer {
	size_t state_size;	     /* zeroed bytes, which all its functions get first */
	struct vs_observer observer; /* without `data` */
	void (*conclude)(void *state, const struct vs_scene *scene, struct vs_verdict *verdict);
	void (*release)(void *state); /* may be NULL */
};

extern const struct vs_analyzer vs_buffered_analyzer, vs_collectives_analyzer, vs_deadlock_analyzer,
	vs_deaths_analyzer, vs_launch_analyzer, vs_misconnected_analyzer, vs_datagrams_analyzer,
	vs_mpi_errors_analyzer, vs_stalls_analyzer, vs_truncation_analyzer, vs_unexplained_analyzer,
	vs_unmatched_analyzer;

#endif
