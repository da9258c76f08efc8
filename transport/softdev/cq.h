/* Completion queues. */
#ifndef VS_SOFTDEV_CQ_H
#define VS_SOFTDEV_CQ_H

#include "transport/softdev/nic.h"

struct vs_cqe {
	struct ibv_wc wc;
	struct vs_qp *qp;
	/* A request holds its place in its queue until this, or a later entry, is polled. */
	bool is_send;
	uint32_t sq_freed;
	uint32_t position; /* in the ring of an exposed CQ */
	uint64_t time;
};

struct vs_cq {
	union {
		struct ibv_cq cq;
		struct ibv_cq_ex ex;
	};
	struct vs_cqe *entries;
	uint32_t capacity, first, count;
	enum { VS_UNARMED, VS_ARMED_SOLICITED, VS_ARMED } armed;
	bool overrun, stamps;
	/* The program may read an exposed CQ's ring, so `entries` are copies that it may never
	 * poll. */
	bool exposed, ignores_overrun;
	struct vs_direct *direct;
	unsigned users;
	uint32_t events_given, async_given;

	pthread_mutex_t polling; /* from start_poll to end_poll */
	struct vs_cqe current;
};

static inline struct vs_cq *vs_cq_of(struct ibv_cq *cq)
{
	return VS_CONTAINER(cq, struct vs_cq, cq);
}

/* These three need the lock. The first returns 0 or an errno. */
int vs_resize_cq(struct vs_cq *cq, uint32_t capacity);
void vs_complete(struct ibv_cq *outer, const struct vs_cqe *cqe, bool solicited);
void vs_purge_cq(struct ibv_cq *outer, const struct vs_qp *qp);

struct vs_cq *vs_make_cq(struct ibv_context *context, int64_t entries, void *cq_context,
			 struct ibv_comp_channel *channel, int64_t vector);
int vs_destroy_cq(struct ibv_cq *outer);
/* Fills `wc`, or if that is NULL `current`. Returns how many it took, or a negative errno. */
int vs_poll(struct vs_cq *cq, int most, struct ibv_wc *wc);

int vs_poll_cq(struct ibv_cq *cq, int most, struct ibv_wc *wc);
int vs_req_notify_cq(struct ibv_cq *outer, int solicited_only);
struct ibv_cq_ex *vs_create_cq_ex(struct ibv_context *context, struct ibv_cq_init_attr_ex *attr);

/* events.c. Both need the lock. */
void vs_notify(struct vs_cq *cq);
void vs_forget_cq_events(struct vs_cq *cq);

#endif
