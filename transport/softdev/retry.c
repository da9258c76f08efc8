/* The requester's side of a reliable connection: acknowledgements, timers, and going back. */
#include "transport/softdev/faults.h"
#include "transport/softdev/qp.h"

#define ENDLESS_RNR_RETRY 7
#define MAX_RNR_DOUBLINGS 16
/* How often to ask whether a peer that is behind has caught up, at most. */
#define PATIENCE_NS (10 * VS_MS)

/* The codes alternate between 2^n and 1.5 * 2^n times 10 us; 0 stands for 32. */
static uint64_t rnr_delay(uint8_t code)
{
	unsigned step = code ? code : 32;

	return step == 1 ? 10 * VS_US : (step % 2 ? 15 : 10) * VS_US << step / 2;
}

static uint64_t ack_timeout(const struct vs_qp *qp)
{
	return 4096ULL << qp->attr.timeout;
}

static void set_timer(struct vs_qp *qp, uint64_t delay)
{
	qp->sq.deadline = vs_now() + delay;
	qp->sq.progressed = false;
	if (!qp->timed)
		DL_APPEND2(vs_nic.timed_qps, qp, prev_timed, next_timed);
	qp->timed = true;
	vs_set_alarm(qp->sq.deadline);
}

void vs_stop_timer(struct vs_qp *qp)
{
	if (qp->timed)
		DL_DELETE2(vs_nic.timed_qps, qp, prev_timed, next_timed);
	qp->timed = false;
}

/* A running timer is left alone, which saves reading the clock; `progressed` makes up for it. */
void vs_expect_response(struct vs_qp *qp)
{
	if (!qp->timed && qp->attr.timeout)
		set_timer(qp, ack_timeout(qp));
}

static void go_back(struct vs_qp *qp)
{
	struct vs_sq *sq = &qp->sq;
	const struct vs_wqe *wqe = vs_wqe_at(qp, sq->done);

	sq->next = sq->done;
	sq->offset = (sq->unacked_psn - wqe->psn) * vs_mtu_bytes(wqe->header.mtu);
	sq->fetches = 0;
}

static void retry(struct vs_qp *qp)
{
	if (qp->sq.retries++ >= qp->attr.retry_cnt) {
		vs_fail_request(qp, IBV_WC_RETRY_EXC_ERR);
		return;
	}
	qp->sq.recovering = true;
	go_back(qp);
	if (qp->attr.timeout)
		set_timer(qp, ack_timeout(qp));
}

/* Within the oldest request. */
static void advance(struct vs_qp *qp, uint32_t packets)
{
	struct vs_sq *sq = &qp->sq;
	const struct vs_wqe *wqe = vs_wqe_at(qp, sq->done);

	sq->unacked_psn += packets;
	sq->retries = sq->rnr_retries = 0;
	sq->recovering = false;
	sq->progressed = true;
	if (sq->unacked_psn == wqe->psn + wqe->packets)
		vs_retire(qp, IBV_WC_SUCCESS);
}

/* False if a fetch among them is still without its data, which was lost then. */
static bool acknowledge(struct vs_qp *qp, uint32_t packets)
{
	struct vs_sq *sq = &qp->sq;

	while (packets) {
		const struct vs_wqe *wqe = vs_wqe_at(qp, sq->done);
		uint32_t step = MIN(packets, wqe->psn + wqe->packets - sq->unacked_psn);

		if (vs_is_fetch(wqe->header.type)) {
			if (!sq->recovering && !sq->rnr_paused)
				retry(qp);
			return false;
		}
		advance(qp, step);
		packets -= step;
	}
	return true;
}

static void take_data(struct vs_qp *qp, const struct vs_header *header, const void *payload)
{
	const struct vs_wqe *wqe = vs_wqe_at(qp, qp->sq.done);
	struct vs_buffers buffers = vs_buffers_of(qp, wqe);
	uint8_t mtu = wqe->header.mtu;

	if (!vs_is_fetch(wqe->header.type) || header->total != wqe->header.total ||
	    !vs_mtus_agree(header->mtu, mtu, header->total) ||
	    header->offset != (qp->sq.unacked_psn - wqe->psn) * vs_mtu_bytes(mtu))
		vs_fail_request(qp, IBV_WC_BAD_RESP_ERR);
	/* In iWARP the data of a read comes as a write. */
	else if (!vs_scatter(buffers, header->offset, payload, header->size,
			     vs_fabric->iwarp ? IBV_ACCESS_REMOTE_WRITE : 0))
		vs_fail_request(qp, IBV_WC_LOC_PROT_ERR);
	else
		advance(qp, vs_packets(header->size, mtu));
}

static void wait_for_receiver(struct vs_qp *qp, uint8_t timer)
{
	struct vs_sq *sq = &qp->sq;
	uint64_t delay = rnr_delay(timer);

	if (qp->attr.rnr_retry == ENDLESS_RNR_RETRY) {
		/* The timer is only a minimum, and a crowd's retries would starve the receiver. */
		sq->rnr_retries += sq->rnr_retries < MAX_RNR_DOUBLINGS;
		if (vs_fabric->crowd > 1)
			delay = MAX(delay,
				    MIN(delay << sq->rnr_retries, vs_fabric->crowd * 2 * VS_MS));
	} else if (sq->rnr_retries++ >= qp->attr.rnr_retry) {
		vs_fail_request(qp, IBV_WC_RNR_RETRY_EXC_ERR);
		return;
	}
	sq->retries = 0;
	sq->rnr_paused = true;
	go_back(qp);
	set_timer(qp, delay);
}

static bool awaits_response(const struct vs_qp *qp)
{
	return (qp->attr.qp_state == IBV_QPS_RTS || qp->attr.qp_state == IBV_QPS_SQD) &&
	       qp->qp.qp_type == IBV_QPT_RC && qp->sq.unacked_psn != qp->sq.sent_psn;
}

void vs_take_response(struct vs_qp *qp, const struct vs_header *header, const void *payload)
{
	struct vs_sq *sq = &qp->sq;
	uint32_t before = (header->psn - sq->unacked_psn) & VS_24_BITS;

	if (!awaits_response(qp) || before >= sq->sent_psn - sq->unacked_psn ||
	    !acknowledge(qp, before + (header->type == VS_ACK)))
		return;
	if (header->type == VS_DATA)
		take_data(qp, header, payload);
	else if (header->type == VS_NAK_FATAL)
		vs_fail_request(qp, header->code);
	else if (header->type == VS_NAK_RNR && !sq->rnr_paused)
		wait_for_receiver(qp, header->code);
	else if (header->type == VS_NAK_SEQUENCE && !sq->rnr_paused)
		retry(qp);
}

/* Whether a fault makes every answer late. */
static bool is_too_far(const struct vs_qp *qp)
{
	return vs_nic.faulty && 2 * vs_fault_delay(vs_peer_rank(qp->sq.peer)) > ack_timeout(qp);
}

/* A peer that merely has not run yet is not silent. */
static bool is_silent(struct vs_qp *qp)
{
	return vs_has_answered(qp->sq.peer, qp->sq.mark) || is_too_far(qp);
}

static void expire(struct vs_qp *qp, uint64_t now)
{
	struct vs_sq *sq = &qp->sq;
	bool resume = sq->rnr_paused, silent;

	sq->rnr_paused = false;
	silent = !resume && !sq->progressed && awaits_response(qp) && is_silent(qp);
	/* That took in the peer's answers, which may have set the timer anew. */
	if (sq->deadline > now)
		return;
	if (!awaits_response(qp) || !qp->attr.timeout) {
		vs_stop_timer(qp);
	} else if (resume || sq->progressed) {
		set_timer(qp, ack_timeout(qp));
	} else if (!silent) {
		set_timer(qp, MAX(ack_timeout(qp), PATIENCE_NS));
	} else if (sq->next == sq->done && !sq->offset && qp->busy && !is_too_far(qp)) {
		/* The last retry has yet to find room. */
		set_timer(qp, PATIENCE_NS);
	} else {
		retry(qp);
	}
	vs_run_qp(qp);
}

void vs_run_qp_timers(uint64_t now)
{
	struct vs_qp *qp, *next;

	DL_FOREACH_SAFE2(vs_nic.timed_qps, qp, next, next_timed) {
		if (qp->sq.deadline <= now)
			expire(qp, now);
		if (qp->timed)
			vs_set_alarm(qp->sq.deadline);
	}
}
