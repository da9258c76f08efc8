/*
 * Counters. One says how many operations have ended, not which. So those that will get no entry in
 * a CQ are kept in order, and as many are ended as the counter's value leaves no room for.
 */
#ifndef VS_INTERPOSE_LIBFABRIC_COUNTERS_H
#define VS_INTERPOSE_LIBFABRIC_COUNTERS_H

#include "interpose/libfabric/queues.h"

#include <rdma/fi_eq.h>

struct vs_fi_counter {
	struct vs_fi_queue queue;
	_Atomic uint64_t value, errors; /* as last seen */
	/* These change under the queue's lock. */
	uint64_t target;	  /* its value once all that has been posted has succeeded */
	_Atomic bool is_followed; /* nothing else has been counted */
};

extern const struct vs_fi_class vs_fi_counter_class;

/* These are for use after vs_enter(). */
void vs_fi_add_counter(struct fid_cntr *fid, const struct fi_cntr_attr *attr, bool is_library);
/* It will count something that is not a post of ours. Its operations end as unseen. */
void vs_fi_give_up_counter(struct vs_fi_counter *counter);

#endif
