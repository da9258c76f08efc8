/*
 * Records a post around its real call, and decides where its end will show: in a CQ, in a counter,
 * at once, or nowhere.
 *
 * A program repeats a post that was refused for want of room. Only the first refusal is recorded,
 * and the rest are counted as empty polls. Until one is taken, posts are recorded after their call.
 */
#ifndef VS_INTERPOSE_LIBFABRIC_POSTING_H
#define VS_INTERPOSE_LIBFABRIC_POSTING_H

#include "interpose/libfabric/endpoints.h"

struct vs_fi_posting {
	/* What the call says. */
	enum vs_fi_function function;
	enum vs_operation_kind kind;
	fi_addr_t address;
	uint64_t tag, ignore;
	size_t bytes;
	void *context;
	uint64_t flags;
	bool has_flags; /* otherwise the endpoint's hold */
	bool is_inject; /* it is over when the call returns */
	bool fetches;	/* an atomic that counts as a read */

	/* What vs_fi_begin_post() leaves for vs_fi_end_post(). */
	struct vs_operation *operation; /* NULL if it is not recorded */
	uint32_t generation;
	struct vs_fi_side *side;
	struct vs_poll_queue *polls;
	struct vs_fi_queue *queue;     /* that has the operation, or NULL */
	struct vs_fi_counter *counter; /* that counts on it, or NULL */
	bool is_held_back;
};

/* Both enter and leave by themselves. */
void vs_fi_begin_post(struct vs_fi_posting *posting, struct vs_fi_endpoint *through,
		      const void *caller, const void *frame);
void vs_fi_end_post(const struct vs_fi_posting *posting, ssize_t result, const void *caller);

#endif
