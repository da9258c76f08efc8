/* Address vectors: which peer each fi_addr_t stands for. All here is for use after vs_enter(). */
#ifndef VS_INTERPOSE_LIBFABRIC_VECTORS_H
#define VS_INTERPOSE_LIBFABRIC_VECTORS_H

#include "interpose/libfabric/domains.h"

#include <rdma/fi_domain.h>

struct vs_fi_vector {
	struct vs_fi_object object;
	struct vs_fi_domain *domain;
	uint32_t generation; /* tells its entries from those of an earlier vector at its address */
	int context_bits;
	bool is_asynchronous;
	_Atomic bool renames_sources; /* completions give the program's own names for them */
	struct vs_fi_entry *entries;
};

extern const struct vs_fi_class vs_fi_vector_class;

void vs_fi_add_vector(struct fid_av *fid, const struct fi_av_attr *attr,
		      struct vs_fi_domain *domain);

/* Its `peer` in the trace, or 0. `endpoint` is the one that uses it. */
uint32_t vs_fi_peer_at(struct vs_fi_vector *vector, fi_addr_t address, uint32_t endpoint);

#endif
