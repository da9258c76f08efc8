/* Joins an entry of a CQ to its operation, and records how that ended. After vs_enter(). */
#ifndef VS_INTERPOSE_LIBFABRIC_COMPLETIONS_H
#define VS_INTERPOSE_LIBFABRIC_COMPLETIONS_H

#include "interpose/libfabric/cqs.h"

/* An entry of any format. */
struct vs_fi_completion {
	const void *context;
	uint64_t flags, bytes, tag;
	bool has_flags; /* and `bytes` */
	bool has_tag;
	fi_addr_t source;
};

struct vs_fi_probe {
	uint64_t tag, mask;
};

/* The message that this thread's latest peek claimed. */
struct vs_fi_claim {
	const void *context;
	uint64_t tag;
};

extern VS_THREAD_LOCAL struct vs_fi_claim vs_fi_claim;

void vs_fi_complete(struct vs_fi_cq *cq, const struct vs_fi_completion *completion);
/* For an error entry. True if it only says that a peek found nothing; `probe` is then what for. */
bool vs_fi_fail(struct vs_fi_cq *cq, const struct vs_fi_completion *completion, int error,
		struct vs_fi_probe *probe, const void *caller);

#endif
