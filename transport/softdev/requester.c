/* From the send queue to the wire, and to the completion queue. */
#include "transport/softdev/driver.h"

/* With the longest message on top, this stays within half of the sequence numbers. */
#define WINDOW (VS_HALF_OF_PSNS / 2)
/* Of one QP at a time, so that a long message holds up neither the caller nor other QPs. */
#define BURST_BYTES (256 * 1024)

void vs_retire(struct vs_qp *qp, enum ibv_wc_status status)
{
	static const enum ibv_wc_opcode opcodes[] = { [VS_SEND] = IBV_WC_SEND,
						      [VS_WRITE] = IBV_WC_RDMA_WRITE,
						      [VS_READ] = IBV_WC_RDMA_READ,
						      [VS_COMPARE_SWAP] = IBV_WC_COMP_SWAP,
						      [VS_FETCH_ADD] = IBV_WC_FETCH_ADD };
	struct vs_sq *sq = &qp->sq;
	const struct vs_wqe *wqe = vs_wqe_at(qp, sq->done);

	if (sq->next == sq->done) {
		sq->next++;
		sq->offset = 0;
	} else if (vs_is_fetch(wqe->header.type)) {
		sq->fetches--;
	}
	if (sq->started == sq->done)
		sq->started++;
	sq->done++;
	if (wqe->signaled || status) {
		struct vs_cqe cqe = {
			.wc = { .wr_id = wqe->wr_id, .status = status, .qp_num = qp->qp.qp_num },
			.qp = qp,
			.is_send = true,
			.sq_freed = sq->done
		};

		if (!status) {
			cqe.wc.opcode = opcodes[wqe->header.type];
			cqe.wc.byte_len = wqe->header.total;
		}
		vs_complete(qp->qp.send_cq, &cqe, false);
	}
}

void vs_flush_sends(struct vs_qp *qp)
{
	while (qp->sq.done != qp->sq.head)
		vs_retire(qp, IBV_WC_WR_FLUSH_ERR);
}

/* An unreliable QP goes on receiving. */
void vs_fail_request(struct vs_qp *qp, enum ibv_wc_status status)
{
	vs_retire(qp, status);
	if (qp->qp.qp_type == IBV_QPT_RC) {
		vs_fail_qp(qp);
	} else {
		qp->attr.qp_state = IBV_QPS_SQE;
		vs_flush_sends(qp);
	}
}

static bool may_send(const struct vs_qp *qp, const struct vs_wqe *wqe)
{
	const struct vs_sq *sq = &qp->sq;

	if (sq->rnr_paused || (qp->attr.qp_state == IBV_QPS_SQD && sq->next == sq->started))
		return false;
	if (sq->fetches && (wqe->fenced || (vs_is_fetch(wqe->header.type) &&
					    sq->fetches >= qp->attr.max_rd_atomic)))
		return false;
	return sq->next == sq->done || wqe->psn - sq->unacked_psn < WINDOW;
}

struct vs_buffers vs_buffers_of(const struct vs_qp *qp, const struct vs_wqe *wqe)
{
	if (wqe->in_ring)
		return vs_nic.driver->buffers_of(qp, wqe);
	return (struct vs_buffers){ .pd = qp->qp.pd, .sges = wqe->sges, .count = wqe->sge_count };
}

static bool fill(const struct vs_qp *qp, const struct vs_wqe *wqe, const struct vs_header *header,
		 void *payload)
{
	if (vs_is_fetch(header->type))
		memcpy(payload, wqe->operands, header->size);
	else if (wqe->is_inline)
		memcpy(payload, wqe->sges, header->size);
	else
		return vs_gather(vs_buffers_of(qp, wqe), header->offset, payload, header->size);
	return true;
}

static void note_sent(struct vs_qp *qp, const struct vs_wqe *wqe, const struct vs_header *header)
{
	struct vs_sq *sq = &qp->sq;
	bool fetch = vs_is_fetch(header->type);
	bool last = fetch || header->offset + header->size == header->total;
	uint32_t end = wqe->psn + (last ? wqe->packets
					: vs_packets(header->offset + header->size, header->mtu));

	if ((int32_t)(end - sq->sent_psn) > 0)
		sq->sent_psn = end;
	if (sq->started == sq->next)
		sq->started++;
	sq->offset = last ? 0 : sq->offset + header->size;
	sq->fetches += fetch;
	sq->next += last;
	if (qp->qp.qp_type == IBV_QPT_RC)
		vs_expect_response(qp);
	else if (last)
		vs_retire(qp, IBV_WC_SUCCESS);
}

/* Returns the bytes sent, or -1 if there was no room. */
static int send_frame(struct vs_qp *qp, struct vs_wqe *wqe)
{
	struct vs_sq *sq = &qp->sq;
	struct vs_header header = wqe->header;
	struct vs_peer *peer =
		vs_route(header.flags & VS_UD ? wqe->reachable : qp->reachable, header.qpn);
	void *payload;

	header.offset = sq->offset;
	header.psn = (wqe->psn + (sq->offset >> (7 + header.mtu))) & VS_24_BITS;
	if (vs_is_fetch(header.type)) {
		header.size = sizeof(wqe->operands) / (header.flags & VS_MASKED ? 1 : 2);
		header.code = sq->fetches + 1;
	} else {
		header.size = MIN(header.total - header.offset, vs_frame_limit(peer));
	}
	payload = vs_claim(peer, header.size);
	if (!payload && vs_service_of(qp) && vs_is_stalled(peer))
		payload = vs_claim(peer = NULL, header.size);
	if (!payload)
		return -1;
	if (!fill(qp, wqe, &header, payload)) {
		wqe->status = IBV_WC_LOC_PROT_ERR;
		return 0;
	}
	if (peer) {
		sq->peer = peer;
		sq->mark = vs_send(peer, &header);
	}
	note_sent(qp, wqe, &header);
	return (int)header.size;
}

static void note_drained(struct vs_qp *qp)
{
	if (!qp->attr.sq_draining || qp->sq.done != qp->sq.started)
		return;
	qp->attr.sq_draining = false;
	if (qp->attr.en_sqd_async_notify)
		vs_raise(qp->qp.context, IBV_EVENT_SQ_DRAINED, &qp->qp);
}

bool vs_transmit(struct vs_qp *qp)
{
	struct vs_sq *sq = &qp->sq;
	int burst = 0;

	if (qp->attr.qp_state >= IBV_QPS_SQE)
		vs_flush_sends(qp);
	while (sq->next != sq->head && may_send(qp, vs_wqe_at(qp, sq->next))) {
		struct vs_wqe *wqe = vs_wqe_at(qp, sq->next);
		int sent;

		/* Completions keep their order, so an error waits for the requests before it. */
		if (wqe->status) {
			if (sq->next == sq->done)
				vs_fail_request(qp, wqe->status);
			break;
		}
		if (wqe->is_nop) {
			if (sq->next != sq->done)
				break;
			vs_retire(qp, IBV_WC_SUCCESS);
			continue;
		}
		if (burst >= BURST_BYTES) {
			vs_count(&vs_nic.activity);
			vs_ring_if_listening(vs_nic.node);
			return true;
		}
		sent = send_frame(qp, wqe);
		if (sent < 0)
			return true;
		burst += sent;
	}
	note_drained(qp);
	return false;
}
