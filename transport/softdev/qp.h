/*
 * Queue pairs and their queues. Entry points of the verbs take the adapter's lock; unless noted,
 * the other functions need it.
 */
#ifndef VS_SOFTDEV_QP_H
#define VS_SOFTDEV_QP_H

#include "transport/softdev/memory.h"

#define VS_MAX_SGE 32
#define VS_MAX_FETCHES 16 /* a fetch is a read or an atomic operation */
#define VS_HALF_OF_PSNS (1U << 23)

struct vs_wqe {
	uint64_t wr_id;
	struct vs_header header; /* what all its frames share */
	uint64_t length;
	uint64_t operands[4]; /* as in ibv_send_wr, and then their masks */
	uint32_t psn, packets;
	enum ibv_wc_status status;
	uint8_t sge_count;
	bool signaled, fenced, is_inline, addressed, reachable;
	bool in_ring;	       /* its buffers are listed in the program's memory, not here */
	bool is_nop;	       /* it only completes, in its turn */
	struct ibv_sge sges[]; /* or the inline data */
};

/* Indexes run on for ever, in the order freed, done, next, head; and so do sequence numbers. */
struct vs_sq {
	char *wqes;
	uint32_t stride, mask;
	_Atomic uint32_t freed;
	uint32_t done, next, head;
	uint32_t started; /* as far as `next` has ever come */
	uint32_t offset;  /* into the request at `next` */
	uint32_t unacked_psn, sent_psn, head_psn;
	uint8_t fetches; /* from done to next */
	uint8_t retries, rnr_retries;
	bool progressed, recovering, rnr_paused;
	uint64_t deadline;
	struct vs_peer *peer; /* where the last frame went, and its mark there */
	uint32_t mark;
};

struct vs_receive {
	uint64_t wr_id, length;
	uint32_t sge_count;
	uint16_t counter; /* its name in a vendor's completion */
	struct ibv_sge sges[];
};

struct vs_rq {
	char *wqes;
	struct ibv_pd *pd;
	uint32_t stride, max_wr, max_sge;
	uint32_t first, count;
	uint32_t held; /* posted and not yet polled */
	uint16_t taken;
	struct vs_direct *direct; /* the SRQ's, or that of its QP */
};

struct vs_srq {
	struct ibv_srq srq;
	struct vs_rq rq;
	uint32_t limit, async_given;
	unsigned users;
};

struct vs_responder {
	uint32_t psn;	 /* expected next */
	uint32_t offset; /* expected next, within a message of `type` */
	uint8_t type;
	bool nak_sent, heard, has_receive;
	/* Responses go in this order: the fetches, then the acknowledgement. */
	struct vs_fetch {
		struct vs_header request;
		uint64_t result;
	} * fetches, *atomics; /* the latter are kept for repeated requests */
	uint8_t fetch_count, atomic_count;
	bool ack_due;
	struct vs_header ack;
	struct vs_peer *owed;
};

struct vs_qp {
	union {
		struct ibv_qp qp; /* its `state` is only what the program last set or asked */
		struct ibv_qp_ex ex;
	};
	struct ibv_qp_attr attr;
	struct vs_sq sq;
	struct vs_rq *rq, own_rq;
	struct vs_receive *receive; /* the one being filled */
	struct vs_responder responder;
	bool signal_all, reachable, busy, timed;
	uint32_t ordinal, async_given;
	struct vs_direct *direct;

	bool extended;
	pthread_mutex_t building; /* from wr_start to wr_complete */
	uint64_t send_ops;
	uint32_t built;
	int build_error;

	struct vs_qp *prev, *next, *prev_busy, *next_busy, *prev_timed, *next_timed;
};

static inline struct vs_qp *vs_qp_of(struct ibv_qp *qp)
{
	return VS_CONTAINER(qp, struct vs_qp, qp);
}

static inline struct vs_srq *vs_srq_of(struct ibv_srq *srq)
{
	return VS_CONTAINER(srq, struct vs_srq, srq);
}

static inline struct vs_wqe *vs_wqe_at(const struct vs_qp *qp, uint32_t index)
{
	return (struct vs_wqe *)(qp->sq.wqes + (size_t)(index & qp->sq.mask) * qp->sq.stride);
}

static inline struct vs_buffers vs_buffers_of_receive(const struct vs_qp *qp)
{
	return (struct vs_buffers){ .pd = qp->rq->pd,
				    .sges = qp->receive->sges,
				    .count = qp->receive->sge_count };
}

static inline bool vs_is_fetch(uint8_t type)
{
	return type >= VS_READ && type <= VS_FETCH_ADD;
}

static inline uint32_t vs_mtu_bytes(uint8_t mtu)
{
	return 128U << mtu;
}

static inline uint32_t vs_packets(uint32_t bytes, uint8_t mtu)
{
	return bytes ? ((bytes - 1) >> (7 + mtu)) + 1 : 1;
}

/* Whether the two ends would cut `bytes` into the same packets. */
static inline bool vs_mtus_agree(uint8_t one, uint8_t other, uint32_t bytes)
{
	return one == other || bytes <= vs_mtu_bytes(MIN(one, other));
}

static inline uint8_t vs_service_of(const struct vs_qp *qp)
{
	return qp->qp.qp_type == IBV_QPT_RC ? 0 : qp->qp.qp_type == IBV_QPT_UC ? VS_UC : VS_UD;
}

static inline struct vs_peer *vs_route(bool reachable, uint32_t qpn)
{
	return reachable ? vs_peer_of(vs_qp_owner(qpn)) : NULL;
}

/* qp.c */
struct ibv_qp *vs_create_qp_ex(struct ibv_context *context, struct ibv_qp_init_attr_ex *attr);
int vs_destroy_qp(struct ibv_qp *outer);
struct vs_qp *vs_find_qp(uint32_t qpn);
/* Sends what the QP has to send, and keeps it on the busy list if some must wait. */
void vs_run_qp(struct vs_qp *qp);
void vs_release_qps(struct ibv_context *context);

/* qp_state.c */
void vs_reset_qp(struct vs_qp *qp);
/* To the error state, with all that follows. */
void vs_fail_qp(struct vs_qp *qp);
/* The same, announced by an asynchronous event. */
void vs_break_qp(struct vs_qp *qp, enum ibv_event_type event);
void vs_fail_overrun_qps(void);
/* Checks as ibv_modify_qp() does. Returns 0 or an errno. */
int vs_modify_qp(struct vs_qp *qp, const struct ibv_qp_attr *attr, int mask);
/* Takes the attributes of `mask` and the state, unchecked. */
void vs_apply_qp_attr(struct vs_qp *qp, const struct ibv_qp_attr *attr, int mask);

/* post.c. A request is built in the free place `ahead` of the head; these return 0 or an errno. */
int vs_post_send(struct ibv_qp *outer, struct ibv_send_wr *wr, struct ibv_send_wr **bad);
int vs_begin_wqe(struct vs_qp *qp, uint32_t ahead, const struct ibv_send_wr *wr);
int vs_set_sges(const struct vs_qp *qp, struct vs_wqe *wqe, const struct ibv_sge *sges,
		size_t count);
int vs_add_inline(const struct vs_qp *qp, struct vs_wqe *wqe, const void *data, size_t length);
int vs_set_destination(const struct vs_qp *qp, struct vs_wqe *wqe, struct ibv_ah *ah, uint32_t qpn,
		       uint32_t qkey);
/* Only these two need the lock. */
bool vs_takes_sends(const struct vs_qp *qp);
void vs_commit_wqe(struct vs_qp *qp);

/* builders.c. Returns 0 or an errno. */
int vs_offer_builders(struct vs_qp *qp, uint64_t send_ops);

/* requester.c. Returns whether a request waits for room. */
bool vs_transmit(struct vs_qp *qp);
struct vs_buffers vs_buffers_of(const struct vs_qp *qp, const struct vs_wqe *wqe);
/* Completes the oldest request. */
void vs_retire(struct vs_qp *qp, enum ibv_wc_status status);
void vs_fail_request(struct vs_qp *qp, enum ibv_wc_status status);
void vs_flush_sends(struct vs_qp *qp);

/* retry.c */
void vs_take_response(struct vs_qp *qp, const struct vs_header *header, const void *payload);
void vs_expect_response(struct vs_qp *qp);
void vs_stop_timer(struct vs_qp *qp);
void vs_run_qp_timers(uint64_t now);

/* responder.c. vs_respond() returns whether a response waits for room. */
void vs_take_request(struct vs_qp *qp, const struct vs_header *header, const void *payload);
bool vs_respond(struct vs_qp *qp);
/* Gives up the fetches, but lets an acknowledgement that is due go out. */
void vs_stop_responding(struct vs_qp *qp);

/* receive.c */
int vs_open_rq(struct vs_rq *rq, struct ibv_pd *pd, uint32_t max_wr, uint32_t max_sge);
struct ibv_srq *vs_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *init);
int vs_destroy_srq(struct ibv_srq *outer);
int vs_post_recv(struct ibv_qp *outer, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad);
int vs_post_srq_recv(struct ibv_srq *srq, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad);
/* Makes sure of `qp->receive`. False if none is posted. */
bool vs_take_receive(struct vs_qp *qp);
/* Completes it. `wc` lacks only the request's id and the QP's number. */
void vs_finish_receive(struct vs_qp *qp, struct ibv_wc wc, bool solicited);
void vs_flush_receives(struct vs_qp *qp);

/* address.c. None needs the lock. */
struct vs_ah {
	struct ibv_ah ah;
	struct ibv_ah_attr attr;
	struct vs_direct *direct;
};

union ibv_gid vs_port_gid(void);
enum ibv_mtu vs_port_mtu(void);
bool vs_is_valid_address(const struct ibv_ah_attr *attr);
bool vs_is_reachable(const struct ibv_ah_attr *attr);

#endif
