/*
 * Endpoints: what they are bound to, and their addresses. Each context of a scalable endpoint is
 * one of its own in the trace. An alias is not.
 */
#ifndef VS_INTERPOSE_LIBFABRIC_ENDPOINTS_H
#define VS_INTERPOSE_LIBFABRIC_ENDPOINTS_H

#include "interpose/libfabric/counters.h"
#include "interpose/libfabric/cqs.h"
#include "interpose/libfabric/vectors.h"

#include <rdma/fi_endpoint.h>

enum vs_fi_counted { VS_SENDS, VS_RECEIVES, VS_READS, VS_WRITES, VS_COUNTED_KINDS };

struct vs_fi_side {
	struct vs_fi_cq *cq;
	bool is_selective;
	_Atomic bool is_full; /* its latest post was refused */
};

struct vs_fi_endpoint {
	struct vs_fi_object object;
	struct vs_poll_queue polls; /* for a side that has no queue */

	/* From here on it is cleared for each new endpoint. */
	struct vs_fi_endpoint *base; /* itself, unless it is an alias, which has only the next */
	_Atomic uint64_t default_flags[2]; /* as `sides` */
	uint32_t id;
	uint32_t peer; /* 0 unless it is of the connected type */
	struct vs_fi_domain *domain;
	struct vs_fi_vector *vector;
	struct vs_fi_endpoint *scalable; /* of which it is a context */
	int index;
	bool directs[2]; /* a receive may name its source: without a tag, and with one */
	bool tells_sources;
	_Atomic bool is_paired;
	struct vs_fi_side sides[2]; /* transmit, receive */
	struct vs_fi_counter *counters[VS_COUNTED_KINDS];
};

extern const struct vs_fi_class vs_fi_endpoint_class;

/* These are for use after vs_enter(). `info` is NULL for a shared receive context. */
void vs_fi_add_endpoint(struct fid_ep *fid, const struct fi_info *info, struct vs_fi_domain *domain,
			const void *caller);
void vs_fi_emit_endpoint(const struct vs_fi_endpoint *endpoint, uint64_t address, uint32_t site);
/* False if the provider does not say. */
bool vs_fi_get_name(const struct vs_fi_endpoint *endpoint, struct vs_fi_address *name);

#endif
