/* What a QP does with a request: checks it, carries it out, and answers. */
#include "transport/softdev/copy.h"
#include "transport/softdev/qp.h"

#include <stdlib.h>

#define GRH_VERSION (6U << 28)
#define GRH_NEXT_HEADER 0x1b
#define UD_OVERHEAD 24 /* the transport headers and the checksum */
#define BURST_FRAMES 64

static void answer(struct vs_qp *qp, enum vs_frame_type type, uint32_t psn, uint8_t code)
{
	if (qp->qp.qp_type != IBV_QPT_RC)
		return;
	qp->responder.ack_due = true;
	qp->responder.ack = (struct vs_header){
		.type = type, .code = code, .qpn = qp->attr.dest_qp_num, .psn = psn & VS_24_BITS
	};
}

/* What a responder can refuse: the status for the requester, and its own event. */
static const struct refusal {
	enum ibv_wc_status status;
	enum ibv_event_type event;
} bad_opcode = { IBV_WC_REM_INV_REQ_ERR, IBV_EVENT_QP_REQ_ERR },
  bad_shape = { IBV_WC_REM_INV_REQ_ERR, IBV_EVENT_QP_ACCESS_ERR }, /* length, depth, alignment */
	bad_key = { IBV_WC_REM_ACCESS_ERR, IBV_EVENT_QP_ACCESS_ERR },
  no_means = { IBV_WC_REM_OP_ERR, IBV_EVENT_QP_REQ_ERR };

/* This, refuse() and not_ready() return false, for their callers to pass on. */
static bool fail_receive(struct vs_qp *qp, const struct vs_header *request, enum ibv_wc_status own,
			 enum ibv_wc_status requesters)
{
	answer(qp, VS_NAK_FATAL, request->psn, requesters);
	vs_finish_receive(qp, (struct ibv_wc){ .status = own }, false);
	vs_fail_qp(qp);
	return false;
}

/* Immediate data comes in the last packet, and a refusal at the first. */
static bool uses_receive(const struct vs_header *request)
{
	return request->type == VS_SEND ||
	       (request->flags & VS_WITH_IMM && request->total <= vs_mtu_bytes(request->mtu));
}

/* An event reports only what no completion can. UC just drops a bad message. */
static bool refuse(struct vs_qp *qp, const struct vs_header *request, struct refusal refusal)
{
	bool of_key = refusal.status == IBV_WC_REM_ACCESS_ERR;

	if (qp->qp.qp_type != IBV_QPT_RC)
		return false;
	if (uses_receive(request) && vs_take_receive(qp))
		return fail_receive(qp, request, of_key ? IBV_WC_LOC_ACCESS_ERR : refusal.status,
				    refusal.status);
	answer(qp, VS_NAK_FATAL, request->psn, refusal.status);
	vs_break_qp(qp, refusal.event);
	return false;
}

/* iWARP cannot ask the sender to wait, and ends the connection. */
static bool not_ready(struct vs_qp *qp, const struct vs_header *request)
{
	if (vs_fabric->iwarp)
		return refuse(qp, request, no_means);
	answer(qp, VS_NAK_RNR, request->psn, qp->attr.min_rnr_timer);
	qp->responder.nak_sent = true;
	return false;
}

static bool is_last(const struct vs_header *request)
{
	return request->offset + request->size == request->total;
}

static void deliver(struct vs_qp *qp, const struct vs_header *request, enum ibv_wc_opcode opcode)
{
	struct ibv_wc wc = { .opcode = opcode,
			     .byte_len = request->total,
			     .imm_data = request->imm,
			     .wc_flags = request->flags & VS_WITH_IMM ? IBV_WC_WITH_IMM : 0,
			     .slid = vs_fabric->iwarp ? 0 : VS_LID };

	if (request->flags & VS_UD) {
		wc.byte_len += sizeof(struct ibv_grh);
		wc.src_qp = request->source_qpn;
		wc.sl = request->code;
		wc.wc_flags |= request->flags & VS_WITH_GRH ? IBV_WC_GRH : 0;
	}
	vs_finish_receive(qp, wc, request->flags & VS_SOLICITED);
}

static bool store_grh(struct vs_buffers buffers, const struct vs_header *request)
{
	struct ibv_grh grh = { .version_tclass_flow = htobe32(GRH_VERSION | request->flow),
			       .paylen = htobe16(roundup(request->total, 4) + UD_OVERHEAD),
			       .next_hdr = GRH_NEXT_HEADER,
			       .hop_limit = 1,
			       .sgid = vs_port_gid(),
			       .dgid = vs_port_gid() };

	return vs_scatter(buffers, 0, &grh, sizeof(grh), 0);
}

static bool take_send(struct vs_qp *qp, const struct vs_header *request, const void *payload)
{
	uint64_t skip = request->flags & VS_UD ? sizeof(struct ibv_grh) : 0;
	struct vs_buffers buffers;

	if (!vs_take_receive(qp))
		return not_ready(qp, request);
	if (skip + request->total > qp->receive->length)
		return fail_receive(qp, request, IBV_WC_LOC_LEN_ERR, IBV_WC_REM_INV_REQ_ERR);
	buffers = vs_buffers_of_receive(qp);
	if ((request->flags & VS_WITH_GRH && !store_grh(buffers, request)) ||
	    !vs_scatter(buffers, skip + request->offset, payload, request->size, 0))
		return fail_receive(qp, request, IBV_WC_LOC_PROT_ERR, IBV_WC_REM_OP_ERR);
	if (is_last(request))
		deliver(qp, request, IBV_WC_RECV);
	return true;
}

/* Finds the request's whole range, or refuses the request. An empty range needs no key. */
static bool locate(struct vs_qp *qp, const struct vs_header *request, unsigned right, char **start)
{
	*start = NULL;
	if (!(qp->attr.qp_access_flags & right))
		return refuse(qp, request, bad_opcode);
	if (!request->total)
		return true;
	*start = vs_translate(qp->qp.pd, request->key, request->address, request->total, right);
	return *start || refuse(qp, request, bad_key);
}

static bool take_write(struct vs_qp *qp, const struct vs_header *request, const void *payload)
{
	bool notifies = request->flags & VS_WITH_IMM && is_last(request);
	char *start;

	if (!locate(qp, request, IBV_ACCESS_REMOTE_WRITE, &start))
		return false;
	if (notifies && !vs_take_receive(qp))
		return not_ready(qp, request);
	if (start)
		vs_store(start + request->offset, payload, request->size);
	if (notifies)
		deliver(qp, request, IBV_WC_RECV_RDMA_WITH_IMM);
	return true;
}

static bool queue_fetch(struct vs_responder *responder, const struct vs_header *request,
			uint64_t result)
{
	if (responder->fetch_count == VS_MAX_FETCHES)
		return false;
	responder->fetches[responder->fetch_count++] = (struct vs_fetch){ *request, result };
	return true;
}

/* Returns the bytes of the answer. As on a ConnectX, one of four bytes is big-endian. */
static uint64_t operate(const struct vs_header *request, void *word, const void *payload)
{
	bool swaps = request->type == VS_COMPARE_SWAP;
	uint64_t operands[4], old;

	memcpy(operands, payload, MIN(request->size, sizeof(operands)));
	if (!(request->flags & VS_MASKED))
		return vs_update(word, operands[0], swaps ? &operands[1] : NULL);
	old = vs_update_masked(word, request->total, swaps, operands);
	return request->total == sizeof(old) ? old : htobe64(old << 32);
}

static bool take_fetch(struct vs_qp *qp, const struct vs_header *request, const void *payload)
{
	struct vs_responder *responder = &qp->responder;
	uint64_t result;
	char *start;

	if (!responder->fetches) {
		responder->fetches = calloc(2 * VS_MAX_FETCHES, sizeof(struct vs_fetch));
		if (!responder->fetches)
			return refuse(qp, request, no_means);
		responder->atomics = responder->fetches + VS_MAX_FETCHES;
	}
	if (request->code > qp->attr.max_dest_rd_atomic)
		return refuse(qp, request, bad_shape);
	if (request->type == VS_READ)
		return locate(qp, request, IBV_ACCESS_REMOTE_READ, &start) &&
		       queue_fetch(responder, request, 0);
	if (request->address % request->total)
		return refuse(qp, request, bad_shape);
	if (!locate(qp, request, IBV_ACCESS_REMOTE_ATOMIC, &start) ||
	    responder->fetch_count == VS_MAX_FETCHES)
		return false;
	result = operate(request, start, payload);
	responder->atomics[responder->atomic_count++ % VS_MAX_FETCHES] =
		(struct vs_fetch){ *request, result };
	return queue_fetch(responder, request, result);
}

static uint32_t psn_after(const struct vs_header *request)
{
	uint32_t bytes =
		vs_is_fetch(request->type) ? request->total - request->offset : request->size;

	return (request->psn + vs_packets(bytes, request->mtu)) & VS_24_BITS;
}

static bool is_before(uint32_t psn, uint32_t other)
{
	return ((psn - other) & VS_24_BITS) >= VS_HALF_OF_PSNS;
}

/* The requester has gone back. A read is done again, and an atomic operation must not be. */
static void take_duplicate(struct vs_qp *qp, const struct vs_header *request)
{
	struct vs_responder *responder = &qp->responder;

	if (!vs_is_fetch(request->type)) {
		if (!responder->ack_due)
			answer(qp, VS_ACK, responder->psn - 1, 0);
		return;
	}
	if (!responder->fetches || is_before(responder->psn, psn_after(request)))
		return;
	while (responder->fetch_count &&
	       is_before(request->psn,
			 psn_after(&responder->fetches[responder->fetch_count - 1].request)))
		responder->fetch_count--;
	if (request->type == VS_READ) {
		queue_fetch(responder, request, 0);
		return;
	}
	for (unsigned age = 1; age <= VS_MAX_FETCHES; age++) {
		const struct vs_fetch *done =
			&responder->atomics[(responder->atomic_count - age) % VS_MAX_FETCHES];

		if (done->request.type == request->type && done->request.psn == request->psn) {
			queue_fetch(responder, request, done->result);
			return;
		}
	}
}

static bool is_in_sequence(struct vs_qp *qp, const struct vs_header *request)
{
	struct vs_responder *responder = &qp->responder;

	/* UC starts afresh with each message. */
	if (request->flags & VS_UC && !request->offset) {
		responder->offset = 0;
		return true;
	}
	if (request->psn == responder->psn)
		return true;
	if (is_before(request->psn, responder->psn)) {
		take_duplicate(qp, request);
	} else if (!responder->nak_sent) {
		answer(qp, VS_NAK_SEQUENCE, responder->psn, 0);
		responder->nak_sent = true;
	}
	return false;
}

static bool carry_out(struct vs_qp *qp, const struct vs_header *request, const void *payload)
{
	const struct vs_responder *responder = &qp->responder;

	if (request->offset != responder->offset ||
	    (request->offset && request->type != responder->type))
		return refuse(qp, request, bad_opcode);
	if (vs_is_fetch(request->type))
		return take_fetch(qp, request, payload);
	if (!vs_mtus_agree(request->mtu, qp->attr.path_mtu, request->total))
		return refuse(qp, request, bad_shape);
	return request->type == VS_SEND ? take_send(qp, request, payload)
					: take_write(qp, request, payload);
}

void vs_take_request(struct vs_qp *qp, const struct vs_header *request, const void *payload)
{
	struct vs_responder *responder = &qp->responder;
	enum ibv_qp_state state = qp->attr.qp_state;

	if (state < IBV_QPS_RTR || state == IBV_QPS_ERR ||
	    (request->flags & (VS_UC | VS_UD)) != vs_service_of(qp))
		return;
	if (request->flags & VS_UD) {
		if (request->key == qp->attr.qkey)
			take_send(qp, request, payload);
		else
			vs_nic.qkey_violations++;
		return;
	}
	/* A connected QP hears only the address that it was given. */
	if (!qp->reachable || !is_in_sequence(qp, request))
		return;
	if (state == IBV_QPS_RTR && !responder->heard)
		vs_raise(qp->qp.context, IBV_EVENT_COMM_EST, &qp->qp);
	responder->heard = true;
	responder->nak_sent = false;
	if (!carry_out(qp, request, payload))
		return;
	responder->psn = psn_after(request);
	if (vs_is_fetch(request->type))
		return;
	responder->type = request->type;
	responder->offset = is_last(request) ? 0 : request->offset + request->size;
	answer(qp, VS_ACK, responder->psn - 1, 0);
}

/* Sends one frame for the oldest fetch. False if there is no room. */
static bool send_data(struct vs_qp *qp, struct vs_peer *peer)
{
	struct vs_responder *responder = &qp->responder;
	struct vs_header *request = &responder->fetches->request;
	struct vs_header data = { .type = VS_DATA,
				  .mtu = qp->attr.path_mtu,
				  .qpn = qp->attr.dest_qp_num,
				  .psn = request->psn,
				  .size = MIN(request->total - request->offset,
					      vs_frame_limit(peer)),
				  .offset = request->offset,
				  .total = request->total };
	void *payload = vs_claim(peer, data.size);
	char *start;

	if (!payload)
		return false;
	if (request->type != VS_READ) {
		memcpy(payload, &responder->fetches->result, data.size);
	} else if (!locate(qp, request, IBV_ACCESS_REMOTE_READ, &start)) {
		responder->fetch_count = 0;
		return true;
	} else if (start) {
		vs_load(payload, start + data.offset, data.size);
	}
	vs_send(peer, &data);
	vs_nic.streaming |= data.size >= VS_MAX_MTU;
	request->offset += data.size;
	request->psn = (request->psn + vs_packets(data.size, request->mtu)) & VS_24_BITS;
	if (request->offset == request->total)
		memmove(responder->fetches, responder->fetches + 1,
			--responder->fetch_count * sizeof(struct vs_fetch));
	return true;
}

static void owe(struct vs_responder *responder, struct vs_peer *peer)
{
	if (peer == responder->owed)
		return;
	if (peer)
		vs_owe(peer, 1);
	if (responder->owed)
		vs_owe(responder->owed, -1);
	responder->owed = peer;
}

bool vs_respond(struct vs_qp *qp)
{
	struct vs_responder *responder = &qp->responder;
	struct vs_peer *peer;
	int frames = 0;
	bool waits;

	if (!responder->fetch_count && !responder->ack_due)
		return false;
	peer = vs_route(qp->reachable, qp->attr.dest_qp_num);
	while (responder->fetch_count && frames < BURST_FRAMES && send_data(qp, peer))
		frames++;
	if (frames == BURST_FRAMES) {
		vs_count(&vs_nic.activity);
		vs_ring_if_listening(vs_nic.node);
	}
	if (!responder->fetch_count && responder->ack_due && vs_claim(peer, 0)) {
		vs_send(peer, &responder->ack);
		responder->ack_due = false;
	}
	waits = responder->fetch_count || responder->ack_due;
	owe(responder, waits ? peer : NULL);
	return waits;
}

void vs_stop_responding(struct vs_qp *qp)
{
	struct vs_responder *responder = &qp->responder;

	if (responder->ack_due)
		vs_send_surely(vs_route(qp->reachable, qp->attr.dest_qp_num), &responder->ack,
			       NULL);
	responder->ack_due = false;
	responder->fetch_count = 0;
	owe(responder, NULL);
}
