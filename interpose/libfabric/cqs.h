/* Completion queues. An entry is joined to its operation by the context that both have. */
#ifndef VS_INTERPOSE_LIBFABRIC_CQS_H
#define VS_INTERPOSE_LIBFABRIC_CQS_H

#include "interpose/libfabric/queues.h"

#include <rdma/fi_eq.h>

struct vs_fi_cq {
	struct vs_fi_queue queue;
	enum fi_cq_format format;
	_Atomic bool is_unreadable; /* entries have come that could not be told apart */
};

extern const struct vs_fi_class vs_fi_cq_class;

/* After vs_enter(). */
void vs_fi_add_cq(struct fid_cq *fid, const struct fi_cq_attr *attr, bool is_library);

#endif
