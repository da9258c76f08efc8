/* Work requests, and the queues that hold them from their post to their completion. */
#ifndef VS_REPLAY_LAYERS_VERBS_QUEUES_H
#define VS_REPLAY_LAYERS_VERBS_QUEUES_H

#include "replay/layers/verbs/buffers.h"

/* What a UD receive holds before the message. */
#define VS_GRH_BYTES 40

struct vs_wqe {
	struct vs_mark at;
	uint32_t number;
	uint64_t wr_id, bytes;
	uint8_t opcode, flags; /* of a send */
	uint16_t sges;
	bool signaled;
	uint32_t ordinal; /* among its connection's messages; for a datagram, the sender's QPN */
	struct vs_span
		local; /* the first SGE that was not allowed when posted, or else the first */
	struct vs_span remote;
	uint64_t end; /* of the last SGE */
	/* It was read from a ring at the time `found`. The time of `at` is then an estimate. */
	bool is_found;
	int64_t found;
	struct vs_wqe *prev, *next;
};

/* Oldest first. */
struct vs_wqes {
	struct vs_wqe *list;
	size_t count;
};

struct vs_queue {
	struct vs_wqes open;
	uint32_t asked, size, max_sge;
	uint64_t accepted, completed;
	bool is_partial;      /* it may hold receives that were posted in a gap */
	bool is_direct;	      /* the program fills it with no call */
	struct vs_wqe latest; /* post, even if it was refused */
	size_t peak;	      /* the most that were open at once since it was last empty */
	size_t drained;	      /* the highest such peak from which it did become empty */
	struct vs_habits habits;
};

struct vs_srq {
	uint32_t id;
	const struct vs_pd *pd;
	struct vs_mark created;
	struct vs_queue queue;
	VS_ARRAY(struct vs_qp *) qps;
};

#define VS_EACH_WQE(wqe, wqes) \
	for (const struct vs_wqe *(wqe) = (wqes).list; (wqe); (wqe) = (wqe)->next)

static inline bool vs_may_hold_more(const struct vs_queue *receives)
{
	return receives->is_partial || receives->is_direct;
}

/* Whether request `a` of a queue came no later than `b`. Their numbers wrap. */
static inline bool vs_no_later(uint32_t a, uint32_t b)
{
	return (int32_t)(a - b) <= 0;
}

bool vs_takes_a_receive(const struct vs_wqe *send);
/* It is a read or an atomic, and so writes to its own buffer. */
bool vs_fetches(const struct vs_wqe *send);
/* The rights that a send needs on each side. None on the far one if it has no rkey. */
uint32_t vs_rights_for(const struct vs_wqe *send, enum vs_side side);

/* For the rest of the layer. A list that grows past `most` loses its oldest. */
#define VS_MAX_QUEUED 65536
void vs_wqes_append(struct vs_wqes *wqes, const struct vs_wqe *from, size_t most);
void vs_wqes_drop(struct vs_wqes *wqes, struct vs_wqe *wqe);
/* Takes out all up to and including `last`, or all for NULL, and adds them to `to` if given. */
void vs_wqes_move(struct vs_wqes *wqes, const struct vs_wqe *last, struct vs_wqes *to);
void vs_wqes_clear(struct vs_wqes *wqes);

void vs_create_srq(const struct vs_ev_srq_create *create, const struct vs_mark *at);
void vs_srq_free(void *srq);

void vs_post_send(const struct vs_thread *thread, const struct vs_ev_post_send *post,
		  const struct vs_mark *at);
void vs_post_receive(const struct vs_ev_post_recv *post, const struct vs_mark *at);
void vs_take_back_posts(struct vs_thread *thread, const struct vs_ev_post_failed *failed,
			const struct vs_mark *at);
void vs_complete_wqe(const struct vs_ev_completion *completion, const struct vs_mark *at);

#endif
