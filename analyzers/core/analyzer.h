/*
 * One family of causes. An analyzer may watch the model as it is built, and at the end adds every
 * finding that it can support. Which of them is the root is the ranker's business.
 */
#ifndef VS_ANALYZERS_CORE_ANALYZER_H
#define VS_ANALYZERS_CORE_ANALYZER_H

#include "analyzers/core/state.h"
#include "analyzers/core/verdict.h"

struct vs_analyzer {
	size_t state_size;	     /* zeroed bytes, which all its functions get first */
	struct vs_observer observer; /* without `data` */
	void (*conclude)(void *notes, const struct vs_state *state, struct vs_verdict *verdict);
	void (*release)(void *notes); /* may be NULL */
};

/*
 * In the order of their turns. Of two findings with one time the earlier analyzer's wins, and
 * transfer that one has explained is left alone by the rest; so the more specific come first.
 */
/* clang-format off */
#define VS_ANALYZERS(X) \
	X(launch) X(stale) X(ports) X(misconnected) X(datagrams) X(access) X(lengths) X(refused) \
	X(crossover) X(connects) X(peers) X(receives) X(overruns) X(missed) X(acks) X(hosts) \
	X(fabric) X(ignored) X(mpi_errors) X(collectives) X(truncation) X(unmatched) X(deadlock) X(deaths) \
	X(stalls) X(unexplained) X(buffered)
/* clang-format on */

#define VS_DECLARE(name) extern const struct vs_analyzer vs_##name##_analyzer;
VS_ANALYZERS(VS_DECLARE)
#undef VS_DECLARE

#endif
