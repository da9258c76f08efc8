#include "analyzers/core/analyzer.h"

/* clang-format off */
#define ANALYZERS(X) \
	/* core */    X(deadlock) \
	/* process */ X(deaths) X(hosts) X(stalls) X(undriven) X(exceptions) X(locks) X(sampled) \
	/* mpi */     X(buffered) X(collectives) X(launch) X(mpi_errors) X(one_sided) X(protocol) \
		      X(skips) X(truncation) X(unmatched) X(wildcards) X(variables) \
		      X(epochs) X(rma_arguments) X(rma_conflicts) X(type_mismatch) \
		      X(mpi_reuse) X(threads) X(unstarted) X(uncompleted) X(partitions) X(places) \
	/* verbs */   X(access) X(acks) X(datagrams) X(fabric) X(ignored) X(lengths) X(misconnected) \
		      X(missed) X(overruns) X(peers) X(ports) X(receives) X(refused) X(stale) \
		      X(fatal) X(verbs_errors) X(verbs_reuse) X(kernel) \
	/* cm */      X(connects) X(crossover) \
	/* messaging */ X(failed_operations) X(finalizing) X(undelivered) X(unmatched_operations) \
		      X(wrong_queue) \
	/* nccl */    X(nccl_absences) X(nccl_errors) X(nccl_mismatch) X(nccl_traffic)
/* clang-format on */

#define DECLARE(name) extern const struct vs_analyzer vs_##name##_analyzer;
ANALYZERS(DECLARE)

#define ADDRESS_OF(name) &vs_##name##_analyzer,
const struct vs_analyzer *const vs_analyzers[] = { ANALYZERS(ADDRESS_OF) NULL };
