/* Acts on the packets that arrive. */
#include "transport/rdma/cache.h"
#include "transport/rdma/packets.h"

static void trace(const struct vs_link *link, const struct vs_header *header, uint32_t message,
		  int tag, uint64_t bytes)
{
	VS_TRACE(protocol, .step = header->step, .incoming = true, .peer = link->label,
		 .message = message, .tag = tag, .bytes = bytes, .credits = link->credits,
		 .returned = header->credits);
}

static void take_message(struct vs_link *link, const struct vs_header *header)
{
	struct vs_arrival arrival = { header->envelope, link->peer, ++link->received, 0 };

	if (header->step == VS_STEP_RTS)
		memcpy(&arrival.sender, header + 1, sizeof(arrival.sender));
	trace(link, header, arrival.number, arrival.envelope.tag, arrival.envelope.bytes);
	vs_net.upcalls->arrived(&arrival, header + 1);
}

static void take_grant(struct vs_link *link, struct vs_transfer *send,
		       const struct vs_header *header)
{
	const struct vs_grant *grant = (const struct vs_grant *)(header + 1);

	send->partner = grant->receiver;
	send->length = grant->length;
	send->remote_base = grant->base;
	send->rkey = grant->rkey;
	send->granted = header->offset + header->bytes;
	send->copy_until = header->is_registered ? 0 : send->granted;
	vs_schedule(link, send, VS_STEP_WRITE);
}

static void take_finish(struct vs_link *link, struct vs_transfer *receive)
{
	if (receive->region)
		vs_unpin(receive->region);
	receive->region = NULL;
	receive->moved = receive->granted;
	if (receive->moved < receive->length) {
		vs_schedule(link, receive, VS_STEP_CTS);
		return;
	}
	link->announced--;
	receive->done(receive);
}

static void discard(struct vs_transfer *transfer)
{
	free(transfer);
}

static void answer(struct vs_link *link, enum vs_step step, struct vs_transfer model)
{
	struct vs_transfer *transfer = VS_NEW(struct vs_transfer);

	*transfer = model;
	transfer->done = discard;
	vs_schedule(link, transfer, step);
}

/* If the message has been matched, its clear-to-send is the answer. */
static void take_cancel(struct vs_link *link, const struct vs_header *header)
{
	uint32_t number = vs_net.upcalls->withdraw(link->peer, header->to);

	if (number)
		answer(link, VS_STEP_CANCELLED,
		       (struct vs_transfer){ .partner = header->to, .number = number });
}

static void take_add(struct vs_link *link, const struct vs_header *header)
{
	uint64_t old = __atomic_fetch_add((uint64_t *)header->offset,
					  *(const uint64_t *)(header + 1), __ATOMIC_SEQ_CST);

	answer(link, VS_STEP_ADDED, (struct vs_transfer){ .partner = header->to, .moved = old });
}

/* A packet that belongs to no message of ours. */
static void take_notice(struct vs_link *link, const struct vs_header *header)
{
	struct vs_access *access = (struct vs_access *)header->to;

	trace(link, header, 0, 0, 0);
	if (header->step == VS_STEP_CANCEL) {
		take_cancel(link, header);
	} else if (header->step == VS_STEP_ADD) {
		take_add(link, header);
	} else if (header->step == VS_STEP_ADDED) {
		memcpy(access->data, &header->offset, sizeof(header->offset));
		access->done(access);
	} else if (header->step == VS_STEP_DISCONNECT) {
		link->must_disconnect |= ++link->disconnects_heard > link->disconnects_sent;
	}
}

static void continue_transfer(struct vs_link *link, const struct vs_header *header)
{
	struct vs_transfer *transfer = (struct vs_transfer *)header->to;

	trace(link, header, transfer->number, transfer->envelope.tag, header->bytes);
	if (header->step == VS_STEP_CTS) {
		take_grant(link, transfer, header);
	} else if (header->step == VS_STEP_DATA) {
		memcpy(transfer->data + header->offset, header + 1, header->bytes);
	} else if (header->step == VS_STEP_FINISH) {
		take_finish(link, transfer);
	} else {
		link->announced--;
		transfer->was_cancelled = true;
		transfer->done(transfer);
	}
}

void vs_take_packet(struct vs_link *link, char *buffer)
{
	const struct vs_header *header = (const struct vs_header *)buffer;
	enum vs_step step = header->step;
	bool took_credit = step != VS_STEP_CREDIT && step != VS_STEP_DISCONNECT;

	link->credits += header->credits;
	link->is_used |= took_credit;
	/* A packet proves that the other end is ready, whatever became of the handshake. */
	if (link->state != VS_LINK_CONNECTED)
		vs_link_up(link);
	if (step == VS_STEP_EAGER || step == VS_STEP_RTS)
		take_message(link, header);
	else if (step <= VS_STEP_FINISH || step == VS_STEP_CANCELLED)
		continue_transfer(link, header);
	else
		take_notice(link, header);
	vs_recycle(buffer);
	link->owed += took_credit;
	vs_pump(link);
}

void vs_net_receive(struct vs_transfer *transfer, const struct vs_arrival *arrival)
{
	if (arrival->peer == vs_boot.rank) {
		vs_loop_receive(transfer, arrival);
		return;
	}
	transfer->peer = arrival->peer;
	transfer->number = arrival->number;
	transfer->partner = arrival->sender;
	transfer->length = transfer->envelope.bytes;
	vs_link_to(arrival->peer)->announced++;
	vs_schedule(vs_link_to(arrival->peer), transfer, VS_STEP_CTS);
}
