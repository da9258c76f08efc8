/*
 * Posts of lists. They are recorded before the call, as another thread may poll the completion
 * before it returns. Of the data, only addresses, lengths and keys are read.
 */
#include "interpose/verbs/posts.h"

#include "interpose/mpi/call.h"

#include <string.h>

/* Longer than any queue. A list that loops must still get to the provider, which will refuse it. */
#define MAX_LIST (1U << 17)

/* How many requests of a list come before `end`. All of them, if it is not in the list. */
#define COUNT_UNTIL(list, end) \
	({ \
		uint32_t counted = 0; \
\
		for (__auto_type at = (list); at && at != (end) && counted < MAX_LIST; \
		     at = at->next) \
			counted++; \
		counted; \
	})

struct sges {
	uint16_t count;
	uint64_t addr[VS_MAX_SGES];
	uint32_t length[VS_MAX_SGES], lkey[VS_MAX_SGES];
};

#define SET_SGES(event, count, addr, length, lkey) \
	((event)->sge_addr = (addr), (event)->sge_length = (length), (event)->sge_lkey = (lkey), \
	 (event)->sge_addr_len = (event)->sge_length_len = (event)->sge_lkey_len = (count))

/* Nearly all have, and take the fast way. */
#define HAS_ONE_SGE(wr) ((wr)->num_sge == 1 && (wr)->sg_list)
#define LEND_SGE(event, sge) SET_SGES(event, 1, &(sge)->addr, &(sge)->length, &(sge)->lkey)

static void split(struct sges *sges, const struct ibv_sge *list, int count)
{
	if ((unsigned)count > VS_MAX_SGES || (count && !list)) {
		memset(sges, 0, sizeof(*sges));
		sges->count = (uint16_t)MIN((unsigned)count, VS_MAX_SGES);
		return;
	}
	sges->count = (uint16_t)count;
	for (int i = 0; i < count; i++) {
		sges->addr[i] = list[i].addr;
		sges->length[i] = list[i].length;
		sges->lkey[i] = list[i].lkey;
	}
}

struct vs_posts vs_number_posts(const void *record, _Atomic uint32_t *counter, uint32_t count)
{
	return (struct vs_posts){ vs_id(record), vs_take_numbers(counter, count), count };
}

VS_INLINE void add_target(struct vs_ev_post_send *event, const struct ibv_send_wr *wr)
{
	switch (wr->opcode) {
	case IBV_WR_RDMA_WRITE:
	case IBV_WR_RDMA_WRITE_WITH_IMM:
	case IBV_WR_RDMA_READ:
	case IBV_WR_ATOMIC_WRITE:
		event->remote_addr = wr->wr.rdma.remote_addr;
		event->rkey = wr->wr.rdma.rkey;
		break;
	case IBV_WR_ATOMIC_CMP_AND_SWP:
	case IBV_WR_ATOMIC_FETCH_AND_ADD:
		event->remote_addr = wr->wr.atomic.remote_addr;
		event->rkey = wr->wr.atomic.rkey;
		break;
	case IBV_WR_LOCAL_INV:
	case IBV_WR_SEND_WITH_INV:
		event->rkey = wr->invalidate_rkey;
		break;
	default:
		break;
	}
}

VS_INLINE void describe_request(struct vs_ev_post_send *event, uint32_t id, uint32_t wqe,
				const struct ibv_send_wr *wr, uint32_t site)
{
	*event = (struct vs_ev_post_send){ .qp = id,
					   .wqe = wqe,
					   .wr_id = wr->wr_id,
					   .opcode = wr->opcode,
					   .flags = (uint8_t)wr->send_flags,
					   .site = site };
}

VS_INLINE void describe_send(struct vs_ev_post_send *event, const struct ibv_qp *qp, uint32_t id,
			     uint32_t wqe, const struct ibv_send_wr *wr, uint32_t site)
{
	describe_request(event, id, wqe, wr, site);
	if (VS_UNLIKELY(qp->qp_type == IBV_QPT_UD)) {
		event->ah = vs_known_id(VS_AH, wr->wr.ud.ah);
		event->remote_qpn = wr->wr.ud.remote_qpn;
		event->remote_qkey = wr->wr.ud.remote_qkey;
	} else {
		add_target(event, wr);
	}
}

static bool carries_data(const struct ibv_send_wr *wr)
{
	return wr->opcode != IBV_WR_BIND_MW && wr->opcode != IBV_WR_LOCAL_INV;
}

uint64_t vs_bytes_of_sends(const struct ibv_send_wr *wr, uint32_t from, uint32_t to)
{
	uint64_t bytes = 0;

	for (uint32_t i = 0; wr && i < to; i++, wr = wr->next)
		if (i >= from && carries_data(wr) && wr->sg_list && wr->num_sge <= VS_MAX_SGES)
			for (int sge = 0; sge < wr->num_sge; sge++)
				bytes += wr->sg_list[sge].length;
	return bytes;
}

__attribute__((noinline)) static void emit_rare_send(const struct ibv_qp *qp, uint32_t id,
						     uint32_t wqe, const struct ibv_send_wr *wr,
						     uint32_t site)
{
	struct vs_ev_post_send event;
	struct sges sges;

	describe_send(&event, qp, id, wqe, wr, site);
	split(&sges, wr->sg_list, carries_data(wr) ? wr->num_sge : 0);
	SET_SGES(&event, sges.count, sges.addr, sges.length, sges.lkey);
	vs_emit(VS_EV_post_send, &event.head);
	vs_total_post(vs_bytes_of_sends(wr, 0, 1));
	if (wr->opcode == IBV_WR_BIND_MW)
		VS_EMIT(mw_bind, .qp = id, .mw = vs_known_id(VS_MW, wr->bind_mw.mw),
			.mr = vs_known_id(VS_MR, wr->bind_mw.bind_info.mr),
			.rkey = wr->bind_mw.rkey, .addr = wr->bind_mw.bind_info.addr,
			.length = wr->bind_mw.bind_info.length,
			.access = wr->bind_mw.bind_info.mw_access_flags);
}

VS_INLINE void emit_send(const struct ibv_qp *qp, uint32_t id, uint32_t wqe,
			 const struct ibv_send_wr *wr, uint32_t site)
{
	struct vs_ev_post_send event;

	if (__builtin_expect(!HAS_ONE_SGE(wr) || !carries_data(wr), 0)) {
		emit_rare_send(qp, id, wqe, wr, site);
		return;
	}
	vs_announce();
	describe_send(&event, qp, id, wqe, wr, site);
	LEND_SGE(&event, wr->sg_list);
	vs_emit_post_send(vs_self.tid, vs_self.call, &event);
	vs_total_post(wr->sg_list->length);
}

void vs_emit_sends(const struct ibv_qp *qp, struct vs_posts posts, const struct ibv_send_wr *wr,
		   uint32_t site)
{
	for (uint32_t i = 0; wr && i < posts.count; i++, wr = wr->next)
		emit_send(qp, posts.queue, posts.first + i, wr, site);
}

__attribute__((noinline)) static void emit_rare_receive(uint32_t queue, uint32_t wqe,
							const struct ibv_recv_wr *wr, uint32_t site)
{
	struct vs_ev_post_recv event = {
		.queue = queue, .wqe = wqe, .wr_id = wr->wr_id, .site = site
	};
	struct sges sges;

	split(&sges, wr->sg_list, wr->num_sge);
	SET_SGES(&event, sges.count, sges.addr, sges.length, sges.lkey);
	vs_emit(VS_EV_post_recv, &event.head);
}

VS_INLINE void emit_receive(uint32_t queue, uint32_t wqe, const struct ibv_recv_wr *wr,
			    uint32_t site)
{
	struct vs_ev_post_recv event = {
		.queue = queue, .wqe = wqe, .wr_id = wr->wr_id, .site = site
	};

	if (__builtin_expect(!HAS_ONE_SGE(wr), 0)) {
		emit_rare_receive(queue, wqe, wr, site);
		return;
	}
	vs_announce();
	LEND_SGE(&event, wr->sg_list);
	vs_emit_post_recv(vs_self.tid, vs_self.call, &event);
}

void vs_posts_refused(enum vs_verb verb, struct vs_posts posts, uint32_t accepted, int result,
		      uint64_t bytes, const void *caller)
{
	if (!posts.queue || !vs_enter())
		return;
	/* A provider that names no request of the list has refused it as a whole. */
	if (accepted >= posts.count)
		accepted = 0;
	VS_EMIT(post_failed, .verb = verb, .queue = posts.queue, .wqe = posts.first + accepted,
		.count = posts.count - accepted, .accepted = accepted,
		.error = vs_code_error(result), .site = vs_stack(caller));
	if (verb == VS_VERB_POST_RECV || verb == VS_VERB_POST_SRQ_RECV) {
		VS_TOTAL(receives, (uint64_t)accepted - posts.count);
	} else {
		VS_TOTAL(sends, (uint64_t)accepted - posts.count);
		VS_TOTAL(send_bytes, -bytes);
	}
	/* A thread that tries again and again is waiting. */
	if (!vs_thread_serves_mpi())
		vs_note_poll(vs_coarse_now());
	vs_leave();
}

__attribute__((noinline)) static struct vs_posts
record_sends(struct ibv_qp *qp, const struct ibv_send_wr *wr, const void *caller, const void *frame)
{
	struct vs_posts posts = { 0 };
	struct vs_qp *record;

	if (vs_wrapping || !vs_enter())
		return posts;
	record = vs_object_get(VS_QP, qp, caller);
	if (record) {
		uint32_t site = vs_site_at(caller, vs_traffic_frame(frame));

		posts = vs_number_posts(record, &record->sends, COUNT_UNTIL(wr, NULL));
		vs_emit_sends(qp, posts, wr, site);
	}
	vs_leave_traffic();
	return posts;
}

VS_INLINE _Atomic uint32_t *receives_of(enum vs_kind kind, void *record)
{
	return kind == VS_QP ? &((struct vs_qp *)record)->receives
			     : &((struct vs_srq *)record)->receives;
}

__attribute__((noinline)) static struct vs_posts record_receives(enum vs_kind kind, void *queue,
								 const struct ibv_recv_wr *wr,
								 const void *caller,
								 const void *frame)
{
	struct vs_posts posts = { 0 };
	void *record;

	if (!vs_enter())
		return posts;
	record = vs_object_get(kind, queue, caller);
	if (record) {
		uint32_t site = vs_site_at(caller, vs_traffic_frame(frame));

		posts = vs_number_posts(record, receives_of(kind, record), COUNT_UNTIL(wr, NULL));
		for (uint32_t i = 0; wr && i < posts.count; i++, wr = wr->next)
			emit_receive(posts.queue, posts.first + i, wr, site);
		VS_TOTAL(receives, posts.count);
	}
	vs_leave_traffic();
	return posts;
}

/* These two return false, and do nothing, unless the post is of the usual kind. */
VS_INLINE bool record_usual_send(struct vs_posts *posts, struct ibv_qp *qp,
				 const struct ibv_send_wr *wr, const void *caller,
				 const void *frame)
{
	struct vs_ev_post_send event;
	struct vs_qp *record;
	uint32_t site;
	bool is_usual;

	if (VS_UNLIKELY(!wr || wr->next || !HAS_ONE_SGE(wr) || wr->opcode > IBV_WR_RDMA_READ) ||
	    VS_UNLIKELY(qp->qp_type == IBV_QPT_UD) || VS_UNLIKELY(vs_wrapping))
		return false;
	site = vs_enter_usual(caller, frame);
	if (VS_UNLIKELY(!site))
		return false;
	record = vs_object_described(VS_QP, qp);
	describe_request(&event, vs_id(record), 0, wr, site);
	add_target(&event, wr);
	LEND_SGE(&event, wr->sg_list);
	is_usual = record && vs_has_short_form(VS_EV_post_send, &event);
	if (VS_LIKELY(is_usual)) {
		event.wqe = vs_take_numbers(&record->sends, 1);
		*posts = (struct vs_posts){ event.qp, event.wqe, 1 };
		vs_emit_briefly(VS_EV_post_send, &event);
		vs_total_post(wr->sg_list->length);
	}
	vs_set_busy(false);
	return is_usual;
}

VS_INLINE bool record_usual_receive(struct vs_posts *posts, enum vs_kind kind, void *queue,
				    const struct ibv_recv_wr *wr, const void *caller,
				    const void *frame)
{
	struct vs_ev_post_recv event;
	uint32_t site;
	bool is_usual;
	void *record;

	if (VS_UNLIKELY(!wr || wr->next || !HAS_ONE_SGE(wr)))
		return false;
	site = vs_enter_usual(caller, frame);
	if (VS_UNLIKELY(!site))
		return false;
	record = vs_object_described(kind, queue);
	event = (struct vs_ev_post_recv){ .queue = vs_id(record),
					  .wr_id = wr->wr_id,
					  .site = site };
	LEND_SGE(&event, wr->sg_list);
	is_usual = record && vs_has_short_form(VS_EV_post_recv, &event);
	if (VS_LIKELY(is_usual)) {
		event.wqe = vs_take_numbers(receives_of(kind, record), 1);
		*posts = (struct vs_posts){ event.queue, event.wqe, 1 };
		vs_emit_briefly(VS_EV_post_recv, &event);
		VS_TOTAL(receives, 1);
	}
	vs_set_busy(false);
	return is_usual;
}

VS_INLINE struct vs_posts record_any_receives(enum vs_kind kind, void *queue,
					      const struct ibv_recv_wr *wr, const void *caller,
					      const void *frame)
{
	struct vs_posts posts;

	if (record_usual_receive(&posts, kind, queue, wr, caller, frame))
		return posts;
	return record_receives(kind, queue, wr, caller, frame);
}

#define ACCEPTED(wr, bad_wr) ((bad_wr) ? COUNT_UNTIL(wr, *(bad_wr)) : 0)

static void sends_refused(struct vs_posts posts, const struct ibv_send_wr *wr, uint32_t accepted,
			  int result, const void *caller)
{
	vs_posts_refused(VS_VERB_POST_SEND, posts, accepted, result,
			 vs_bytes_of_sends(wr, accepted < posts.count ? accepted : 0, posts.count),
			 caller);
}

static int post_send(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **bad_wr)
{
	struct vs_posts posts;
	int result;

	if (!record_usual_send(&posts, qp, wr, VS_CALLER, VS_FRAME))
		posts = record_sends(qp, wr, VS_CALLER, VS_FRAME);
	result = vs_provider_of(qp->context)->context.ops.post_send(qp, wr, bad_wr);
	if (VS_UNLIKELY(result))
		sends_refused(posts, wr, ACCEPTED(wr, bad_wr), result, VS_CALLER);
	return result;
}

static int post_recv(struct ibv_qp *qp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr)
{
	struct vs_posts posts = record_any_receives(VS_QP, qp, wr, VS_CALLER, VS_FRAME);
	int result = vs_provider_of(qp->context)->context.ops.post_recv(qp, wr, bad_wr);

	if (VS_UNLIKELY(result))
		vs_posts_refused(VS_VERB_POST_RECV, posts, ACCEPTED(wr, bad_wr), result, 0,
				 VS_CALLER);
	return result;
}

static int post_srq_recv(struct ibv_srq *srq, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr)
{
	struct vs_posts posts = record_any_receives(VS_SRQ, srq, wr, VS_CALLER, VS_FRAME);
	int result = vs_provider_of(srq->context)->context.ops.post_srq_recv(srq, wr, bad_wr);

	if (VS_UNLIKELY(result))
		vs_posts_refused(VS_VERB_POST_SRQ_RECV, posts, ACCEPTED(wr, bad_wr), result, 0,
				 VS_CALLER);
	return result;
}

/* Providers post the bind with the window's next key; some through the hook above. */
static int bind_mw(struct ibv_qp *qp, struct ibv_mw *mw, struct ibv_mw_bind *bind)
{
	const struct ibv_send_wr wr = {
		.wr_id = bind->wr_id,
		.opcode = IBV_WR_BIND_MW,
		.send_flags = bind->send_flags,
		.bind_mw = { mw, ibv_inc_rkey(mw->rkey), bind->bind_info },
	};
	struct vs_posts posts = record_sends(qp, &wr, VS_CALLER, VS_FRAME);
	int result = VS_WRAPPING(vs_provider_of(mw->context)->context.ops.bind_mw(qp, mw, bind));

	if (result)
		vs_posts_refused(VS_VERB_BIND_MW, posts, 0, result, 0, VS_CALLER);
	return result;
}

void vs_patch_posts(struct ibv_context *context, struct vs_context *record)
{
	VS_PATCH_OP(post_send);
	VS_PATCH_OP(post_recv);
	VS_PATCH_OP(post_srq_recv);
	VS_PATCH_OP(bind_mw);
}
