/* Polls of plain and extended CQs: every completion, and runs of empty polls folded into counts. */
#include "interpose/mpi/call.h"
#include "interpose/verbs/calls.h"

#include <errno.h>

/* Not through vs_emit(): an empty poll is no reason to record the MPI test that it ran under. */
static void report_run(struct vs_cq *record, uint32_t site)
{
	vs_emit_as(vs_self.tid, vs_self.call,
		   VS_EVENT(cq_polling, .cq = vs_id(record),
			    .empty_polls = vs_poll_run_report(&record->run),
			    .since_ns = VS_PEEK(record->run.since_ns), .site = site));
}

void vs_capture_polling(void *data)
{
	struct vs_cq *record = data;

	if (vs_poll_run_is_live(&record->run))
		report_run(record, record->poller_site ?: vs_site(record->poller));
}

/* A thread that waits polls the same CQ over and over. */
static VS_THREAD_LOCAL struct vs_cq *latest_cq;

__attribute__((noinline)) static void extend_run(struct ibv_cq *cq, const void *caller)
{
	struct vs_cq *record;

	if (!vs_enter())
		return;
	record = latest_cq = vs_object_get(VS_CQ, cq, caller);
	if (record)
		VS_POKE(record->poller, caller);
	if (record && vs_poll_run_extend(&record->run, !vs_thread_serves_mpi())) {
		record->poller_site = vs_stack(caller);
		report_run(record, record->poller_site);
	}
	vs_leave();
}

VS_INLINE void found_nothing(struct ibv_cq *cq, const void *caller)
{
	struct vs_cq *record = latest_cq = vs_object_refind(VS_CQ, cq, latest_cq);

	if (!record || !vs_poll_run_repeats(&record->run))
		extend_run(cq, caller);
}

/* Only these have a length; devices leave anything in that of a send or a write. */
static bool brings_data(enum ibv_wc_opcode opcode)
{
	return opcode & IBV_WC_RECV || opcode == IBV_WC_RDMA_READ || opcode == IBV_WC_COMP_SWAP ||
	       opcode == IBV_WC_FETCH_ADD;
}

/* Of `wc`, only what its status and opcode make valid is read. */
__attribute__((noinline)) static void emit_failure(struct vs_cq *record, const struct ibv_wc *wc,
						   uint32_t cqe, uint32_t empty_polls,
						   const void *caller)
{
	uint32_t site =
		wc->status == IBV_WC_WR_FLUSH_ERR ? vs_traffic_site(caller) : vs_stack(caller);

	VS_EMIT(completion, .cq = vs_id(record), .cqe = cqe, .wr_id = wc->wr_id,
		.status = wc->status, .qpn = wc->qp_num, .vendor_err = wc->vendor_err,
		.empty_polls = empty_polls, .site = site);
	/* The job may end before any capture, and few programs read the port's events. */
	if (wc->status == IBV_WC_RETRY_EXC_ERR)
		vs_report_ports(record->object.context);
}

VS_INLINE struct vs_ev_completion describe_success(const struct vs_cq *record,
						   const struct ibv_wc *wc, uint32_t site)
{
	bool is_datagram = VS_UNLIKELY(record->has_datagrams) && wc->opcode & IBV_WC_RECV;

	return (struct vs_ev_completion){ .cq = vs_id(record),
					  .wr_id = wc->wr_id,
					  .opcode = (uint8_t)wc->opcode,
					  .qpn = wc->qp_num,
					  .byte_len = brings_data(wc->opcode) ? wc->byte_len : 0,
					  .src_qp = is_datagram ? wc->src_qp : 0,
					  .wc_flags = (uint8_t)wc->wc_flags,
					  .site = site };
}

/*
 * An MPI library that is stuck still retransmits datagrams and sends empty keep-alives. So for its
 * threads, only data that arrived over a connection is progress.
 */
VS_INLINE void note_success(const struct vs_cq *record, const struct vs_ev_completion *event)
{
	if ((event->byte_len && !record->has_datagrams) || !vs_thread_serves_mpi())
		vs_note_progress();
}

/* Returns its length. */
VS_INLINE uint32_t end_run(struct vs_cq *record)
{
	uint64_t polls = VS_PEEK(record->run.polls);

	VS_POKE(record->run.polls, 0);
	VS_POKE(record->poller_site, 0);
	return (uint32_t)MIN(polls, UINT32_MAX);
}

__attribute__((noinline)) static void record_completions(struct ibv_cq *cq, const struct ibv_wc *wc,
							 uint32_t count, const void *caller,
							 const void *frame)
{
	uint32_t cqe, empty_polls, site;
	struct vs_cq *record;

	if (!vs_enter())
		return;
	record = vs_object_get(VS_CQ, cq, caller);
	if (!record) {
		vs_leave();
		return;
	}
	cqe = vs_take_numbers(&record->completions, count);
	empty_polls = end_run(record);
	site = vs_site_at(caller, vs_traffic_frame(frame));
	for (; count--; wc++, cqe++, empty_polls = 0) {
		struct vs_ev_completion event;

		if (VS_UNLIKELY(wc->status)) {
			emit_failure(record, wc, cqe, empty_polls, caller);
			continue;
		}
		vs_announce();
		event = describe_success(record, wc, site);
		event.cqe = cqe;
		event.empty_polls = empty_polls;
		vs_emit_completion(vs_self.tid, vs_self.call, &event);
		note_success(record, &event);
	}
	vs_leave_traffic();
}

VS_INLINE bool record_usual_completion(struct ibv_cq *cq, const struct ibv_wc *wc,
				       const void *caller, const void *frame)
{
	uint32_t site = VS_LIKELY(!wc->status) ? vs_enter_usual(caller, frame) : 0;
	struct vs_ev_completion event;
	struct vs_cq *record;
	bool is_usual = false;

	if (VS_UNLIKELY(!site))
		return false;
	record = vs_object_described(VS_CQ, cq);
	if (VS_LIKELY(record)) {
		event = describe_success(record, wc, site);
		is_usual = vs_has_short_form(VS_EV_completion, &event);
	}
	if (VS_LIKELY(is_usual)) {
		event.cqe = vs_take_numbers(&record->completions, 1);
		event.empty_polls = end_run(record);
		note_success(record, &event);
		vs_emit_briefly(VS_EV_completion, &event);
	}
	vs_set_busy(false);
	return is_usual;
}

__attribute__((noinline)) static void completed(struct ibv_cq *cq, const struct ibv_wc *wc,
						uint32_t count, const void *caller,
						const void *frame)
{
	if (count != 1 || !record_usual_completion(cq, wc, caller, frame))
		record_completions(cq, wc, count, caller, frame);
}

static int poll_cq(struct ibv_cq *cq, int room, struct ibv_wc *wc)
{
	int count = vs_provider_of(cq->context)->context.ops.poll_cq(cq, room, wc);

	if (!count)
		found_nothing(cq, VS_CALLER);
	else if (count > 0)
		completed(cq, wc, (uint32_t)count, VS_CALLER, VS_FRAME);
	else
		vs_record_call(VS_VERB_POLL_CQ, VS_CQ, cq, 0, count, VS_CALLER);
	return count;
}

/* A reader that the CQ was not made with may be unset. */
#define READ_IF(flag, field) \
	(record->wc_flags & IBV_WC_EX_WITH_##flag ? ibv_wc_read_##field(cq) : VS_NOT_REPORTED)

static void read_current(struct ibv_cq_ex *cq, const struct vs_cq *record, const void *caller)
{
	struct ibv_wc wc = { .wr_id = cq->wr_id,
			     .status = cq->status,
			     .qp_num = READ_IF(QP_NUM, qp_num) };

	if (wc.status) {
		wc.vendor_err = ibv_wc_read_vendor_err(cq);
	} else {
		wc.opcode = ibv_wc_read_opcode(cq);
		wc.wc_flags = ibv_wc_read_wc_flags(cq);
		wc.byte_len = brings_data(wc.opcode) ? READ_IF(BYTE_LEN, byte_len) : 0;
		wc.src_qp = wc.opcode & IBV_WC_RECV ? READ_IF(SRC_QP, src_qp) : 0;
	}
	completed(ibv_cq_ex_to_cq(cq), &wc, 1, caller, VS_FRAME);
}

static int stepped(struct ibv_cq_ex *cq, const struct vs_cq *record, int result, const void *caller)
{
	if (!result)
		read_current(cq, record, caller);
	else if (result != ENOENT)
		vs_record_call(VS_VERB_POLL_CQ, VS_CQ, cq, 0, result, caller);
	return result;
}

static int start_poll(struct ibv_cq_ex *cq, struct ibv_poll_cq_attr *attr)
{
	const struct vs_cq *record = vs_object_find(VS_CQ, cq);
	int result = record->real.start_poll(cq, attr);

	if (result == ENOENT)
		found_nothing(ibv_cq_ex_to_cq(cq), VS_CALLER);
	return stepped(cq, record, result, VS_CALLER);
}

static int next_poll(struct ibv_cq_ex *cq)
{
	const struct vs_cq *record = vs_object_find(VS_CQ, cq);

	return stepped(cq, record, record->real.next_poll(cq), VS_CALLER);
}

void vs_patch_extended_cq(struct ibv_cq_ex *cq, struct vs_cq *record)
{
	VS_PATCH(cq->start_poll, record->real.start_poll, start_poll);
	VS_PATCH(cq->next_poll, record->real.next_poll, next_poll);
}

void vs_patch_polls(struct ibv_context *context, struct vs_context *record)
{
	VS_PATCH_OP(poll_cq);
}
