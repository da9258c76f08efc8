/* What posts by list and posts by builder share. */
#ifndef VS_INTERPOSE_VERBS_POSTS_H
#define VS_INTERPOSE_VERBS_POSTS_H

#include "interpose/verbs/calls.h"

/* A request that claims more SGEs is recorded with this many empty ones, and its list not read. */
#define VS_MAX_SGES 128

/* The requests of one call, as they were recorded. */
struct vs_posts {
	uint32_t queue, first, count;
};

/* Takes the queue's next `count` numbers. */
struct vs_posts vs_number_posts(const void *record, _Atomic uint32_t *counter, uint32_t count);
/* `wr` is their list. */
void vs_emit_sends(const struct ibv_qp *qp, struct vs_posts posts, const struct ibv_send_wr *wr,
		   uint32_t site);
/* Of the requests of a list that are numbered `from` up to `to`. */
uint64_t vs_bytes_of_sends(const struct ibv_send_wr *wr, uint32_t from, uint32_t to);
/* Takes back all but the first `accepted`, and their sends' `bytes`. Enters and leaves by itself.
 */
void vs_posts_refused(enum vs_verb verb, struct vs_posts posts, uint32_t accepted, int result,
		      uint64_t bytes, const void *caller);

#endif
