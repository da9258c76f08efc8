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
static VS_THREAD_LOCAL struct vs_context *latest_context;

static inline __attribute__((always_inline)) void found_nothing(struct ibv_cq *cq,
								const void *caller)
{
	struct vs_cq *record = latest_cq = vs_object_refind(VS_CQ, cq, latest_cq);

	if (!vs_recording() || !record || !record->object.described) {
		if (!vs_enter())
			return;
		record = vs_object_get(VS_CQ, cq, caller);
		vs_leave();
		if (!record)
			return;
	}
	VS_POKE(record->poller, caller);
	if (vs_poll_run_extend(&record->run, !vs_thread_serves_mpi()) && vs_enter()) {
		record->poller_site = vs_stack(caller);
		report_run(record, record->poller_site);
		vs_leave();
	}
}

/* Only these have a length; devices leave anything in that of a send or a write. */
static bool brings_data(enum ibv_wc_opcode opcode)
{
	return opcode & IBV_WC_RECV || opcode == IBV_WC_RDMA_READ || opcode == IBV_WC_COMP_SWAP ||
	       opcode == IBV_WC_FETCH_ADD;
}

/*
 * An MPI library that is stuck still retransmits datagrams and sends empty keep-alives. So for its
 * threads, only data that arrived over a connection is progress.
 */
static bool is_progress(const struct vs_cq *record, const struct vs_ev_completion *event)
{
	return !event->status &&
	       (!vs_thread_serves_mpi() || (event->byte_len && !record->has_datagrams));
}

/* Of `wc`, only what its status and opcode make valid is read. */
static void describe(struct vs_ev_completion *event, const struct vs_cq *record,
		     const struct ibv_wc *wc)
{
	*event = (struct vs_ev_completion){
		.cq = vs_id(record), .wr_id = wc->wr_id, .status = wc->status, .qpn = wc->qp_num
	};
	if (wc->status) {
		event->vendor_err = wc->vendor_err;
		return;
	}
	event->opcode = wc->opcode;
	event->wc_flags = (uint8_t)wc->wc_flags;
	event->byte_len = brings_data(wc->opcode) ? wc->byte_len : 0;
	event->src_qp = wc->opcode & IBV_WC_RECV && record->has_datagrams ? wc->src_qp : 0;
}

/* Emits the first of `wc`, or as many successes as come first. Returns how many. */
static unsigned completed(struct vs_cq *record, const struct ibv_wc *wc, unsigned most,
			  const void *caller)
{
	struct vs_ev_completion list[VS_MAX_LIST];
	bool progress = false;
	unsigned count = 0;

	do {
		describe(&list[count], record, &wc[count]);
		progress |= is_progress(record, &list[count]);
	} while (++count < MIN(most, VS_MAX_LIST) && !wc->status && !wc[count].status);
	list->cqe =
		atomic_fetch_add_explicit(&record->completions, count, memory_order_relaxed) + 1;
	list->empty_polls = (uint32_t)MIN(VS_PEEK(record->run.polls), UINT32_MAX);
	VS_POKE(record->run.polls, 0);
	VS_POKE(record->poller_site, 0);
	list->site = wc->status && wc->status != IBV_WC_WR_FLUSH_ERR ? vs_stack(caller)
								     : vs_traffic_site(caller);
	vs_emit_list(VS_EV_completion, &list->head, count);
	/* The job may end before any capture, and few programs read the port's events. */
	if (wc->status == IBV_WC_RETRY_EXC_ERR)
		vs_report_ports(record->object.context);
	if (progress)
		vs_note_progress();
	return count;
}

static int poll_cq(struct ibv_cq *cq, int room, struct ibv_wc *wc)
{
	struct vs_context *context = latest_context =
		vs_object_refind(VS_CONTEXT, cq->context, latest_context);
	int count = context->real.context.ops.poll_cq(cq, room, wc);

	if (!count) {
		found_nothing(cq, VS_CALLER);
	} else if (count < 0) {
		vs_record_call(VS_VERB_POLL_CQ, VS_CQ, cq, 0, count, VS_CALLER);
	} else if (vs_enter()) {
		struct vs_cq *record = vs_object_get(VS_CQ, cq, VS_CALLER);

		for (unsigned i = 0; record && i < (unsigned)count;)
			i += completed(record, &wc[i], (unsigned)count - i, VS_CALLER);
		vs_leave();
	}
	return count;
}

/* A reader that the CQ was not made with may be unset. */
#define READ_IF(flag, field) \
	(record->wc_flags & IBV_WC_EX_WITH_##flag ? ibv_wc_read_##field(cq) : VS_NOT_REPORTED)

static void read_current(struct ibv_cq_ex *cq, struct vs_cq *record, const void *caller)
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
	completed(record, &wc, 1, caller);
}

static int stepped(struct ibv_cq_ex *cq, int result, const void *caller)
{
	if (result && result != ENOENT) {
		vs_record_call(VS_VERB_POLL_CQ, VS_CQ, cq, 0, result, caller);
	} else if (!result && vs_enter()) {
		read_current(cq, vs_object_get(VS_CQ, cq, caller), caller);
		vs_leave();
	}
	return result;
}

static int start_poll(struct ibv_cq_ex *cq, struct ibv_poll_cq_attr *attr)
{
	const struct vs_cq *record = vs_object_find(VS_CQ, cq);
	int result = record->real.start_poll(cq, attr);

	if (result == ENOENT)
		found_nothing(ibv_cq_ex_to_cq(cq), VS_CALLER);
	return stepped(cq, result, VS_CALLER);
}

static int next_poll(struct ibv_cq_ex *cq)
{
	const struct vs_cq *record = vs_object_find(VS_CQ, cq);

	return stepped(cq, record->real.next_poll(cq), VS_CALLER);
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
