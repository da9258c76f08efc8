/* Posts each link's queued steps, in order, as far as credits, slots and its send queue allow. */
#include "transport/rdma/cache.h"
#include "transport/rdma/packets.h"

static struct vs_link *starved;

void vs_post(struct vs_slot *slot, struct ibv_send_wr *requests, uint32_t count)
{
	struct ibv_send_wr *refused;
	int error;

	slot->requests = count;
	for (uint32_t i = 0; i < count; i++) {
		requests[i].wr_id = (uintptr_t)slot | VS_WORK_SEND;
		requests[i].num_sge = 1;
		requests[i].next = i + 1 < count ? &requests[i + 1] : NULL;
	}
	requests[count - 1].send_flags |= IBV_SEND_SIGNALED;
	slot->link->room -= count;
	error = ibv_post_send(slot->link->qp, requests, &refused);
	if (error)
		VS_DIE("cannot post a send to %s: %s", slot->link->title, strerror(error));
}

static void post_packet(struct vs_link *link, struct vs_header header, const void *payload,
			size_t bytes)
{
	struct vs_slot *slot = vs_take_slot(link);
	uint32_t length = (uint32_t)(sizeof(header) + bytes);

	header.credits = (uint16_t)link->owed;
	link->owed = 0;
	link->must_speak = false;
	memcpy(slot->buffer, &header, sizeof(header));
	if (bytes)
		memcpy(slot->buffer + sizeof(header), payload, bytes);
	vs_post(slot,
		&(struct ibv_send_wr){
			.opcode = IBV_WR_SEND,
			.send_flags = length <= link->max_inline ? IBV_SEND_INLINE : 0,
			.sg_list =
				&(struct ibv_sge){ (uintptr_t)slot->buffer, length, vs_net.lkey } },
		1);
}

static void trace(const struct vs_link *link, const struct vs_transfer *transfer, enum vs_step step,
		  uint64_t bytes)
{
	VS_TRACE(protocol, .step = step, .peer = link->label, .message = transfer->number,
		 .tag = transfer->envelope.tag, .bytes = bytes, .credits = link->credits);
}

static void post_step(struct vs_link *link, struct vs_transfer *transfer, struct vs_header header,
		      const void *payload, size_t payload_bytes)
{
	bool opens = header.step == VS_STEP_EAGER || header.step == VS_STEP_RTS;

	link->credits--;
	link->is_used = true;
	if (opens)
		transfer->number = ++link->sent;
	trace(link, transfer, header.step, opens ? header.envelope.bytes : header.bytes);
	post_packet(link, header, payload, payload_bytes);
}

static void dequeue(struct vs_link *link, struct vs_transfer *transfer)
{
	DL_DELETE(link->queue, transfer);
	transfer->is_queued = false;
}

/* The buffer is the program's again once the last finish is posted and no write reads from it. */
static void end_if_sent(struct vs_link *link, struct vs_transfer *transfer)
{
	if (transfer->moved < transfer->length || transfer->writes || transfer->is_queued)
		return;
	link->announced--;
	transfer->done(transfer);
}

static void post_grant(struct vs_link *link, struct vs_transfer *transfer)
{
	uint64_t bytes = vs_piece(transfer->length - transfer->moved);

	if (bytes > vs_net.settings.eager)
		transfer->region = vs_pin(transfer->data + transfer->moved, bytes, true);
	transfer->granted = transfer->moved + bytes;
	post_step(link, transfer,
		  (struct vs_header){ .step = VS_STEP_CTS,
				      .is_registered = transfer->region != NULL,
				      .to = transfer->partner,
				      .offset = transfer->moved,
				      .bytes = bytes },
		  &(struct vs_grant){ (uintptr_t)transfer, transfer->length,
				      (uintptr_t)transfer->data,
				      transfer->region ? transfer->region->mr->rkey : 0 },
		  sizeof(struct vs_grant));
}

static void post_write(struct vs_link *link, struct vs_transfer *transfer)
{
	uint64_t bytes = vs_piece(transfer->granted - transfer->moved);
	char *start = transfer->data + transfer->moved;
	struct vs_region *region = vs_pin(start, bytes, false);
	struct vs_slot *slot;

	if (!region) {
		transfer->copy_until = transfer->moved + bytes;
		return;
	}
	slot = vs_take_slot(link);
	slot->writer = transfer;
	slot->region = region;
	transfer->writes++;
	trace(link, transfer, VS_STEP_WRITE, bytes);
	vs_post(slot,
		&(struct ibv_send_wr){
			.opcode = IBV_WR_RDMA_WRITE,
			.wr.rdma = { transfer->remote_base + transfer->moved, transfer->rkey },
			.sg_list = &(struct ibv_sge){ (uintptr_t)start, (uint32_t)bytes,
						      region->mr->lkey } },
		1);
	transfer->moved += bytes;
}

static void move_data(struct vs_link *link, struct vs_transfer *transfer)
{
	struct vs_header header = { .to = transfer->partner, .offset = transfer->moved };

	if (transfer->moved == transfer->granted) {
		header.step = VS_STEP_FINISH;
		dequeue(link, transfer);
		post_step(link, transfer, header, NULL, 0);
		end_if_sent(link, transfer);
	} else if (transfer->moved < transfer->copy_until) {
		header.step = VS_STEP_DATA;
		header.bytes = MIN(transfer->copy_until - transfer->moved, vs_net.settings.eager);
		post_step(link, transfer, header, transfer->data + transfer->moved, header.bytes);
		transfer->moved += header.bytes;
	} else {
		post_write(link, transfer);
	}
}

static void advance(struct vs_link *link, struct vs_transfer *transfer)
{
	struct vs_header header = { .step = transfer->step, .envelope = transfer->envelope };
	uint64_t name = (uintptr_t)transfer;

	if (transfer->step != VS_STEP_WRITE)
		dequeue(link, transfer);
	switch (transfer->step) {
	case VS_STEP_EAGER:
		post_step(link, transfer, header, transfer->data, transfer->envelope.bytes);
		transfer->done(transfer);
		break;
	case VS_STEP_RTS:
		link->announced++;
		post_step(link, transfer, header, &name, sizeof(name));
		break;
	case VS_STEP_CTS:
		post_grant(link, transfer);
		break;
	case VS_STEP_WRITE:
		move_data(link, transfer);
		break;
	case VS_STEP_CANCEL:
		post_step(link, transfer, (struct vs_header){ .step = VS_STEP_CANCEL, .to = name },
			  NULL, 0);
		break;
	default:
		post_step(link, transfer,
			  (struct vs_header){ .step = transfer->step,
					      .to = transfer->partner,
					      .offset = transfer->moved },
			  NULL, 0);
		transfer->done(transfer);
	}
}

void vs_ask_to_add(struct vs_link *link, struct vs_access *access)
{
	post_step(link, &(struct vs_transfer){ 0 },
		  (struct vs_header){ .step = VS_STEP_ADD,
				      .to = (uintptr_t)access,
				      .offset = access->spans->address },
		  &access->operand, sizeof(access->operand));
}

static void post_uncredited(struct vs_link *link)
{
	enum vs_step step = link->must_disconnect ? VS_STEP_DISCONNECT : VS_STEP_CREDIT;

	VS_TRACE(protocol, .step = step, .peer = link->label, .credits = link->credits,
		 .returned = link->owed);
	post_packet(link, (struct vs_header){ .step = step }, NULL, 0);
	link->disconnects_sent += link->must_disconnect;
	link->is_used = !link->must_disconnect;
	link->must_disconnect = false;
}

static bool can_post(struct vs_link *link)
{
	if (!vs_net.free_slots && !link->is_starved) {
		link->is_starved = true;
		DL_APPEND(starved, link);
	}
	return vs_net.free_slots && link->room;
}

void vs_pump(struct vs_link *link)
{
	/* A `done` may send again. */
	if (link->state != VS_LINK_CONNECTED || link->is_pumping || vs_net.is_closing)
		return;
	link->is_pumping = true;
	while (link->queue && link->credits && can_post(link))
		advance(link, link->queue);
	if ((2 * link->owed >= link->most_credits || link->must_speak || link->must_disconnect) &&
	    can_post(link))
		post_uncredited(link);
	while (link->accesses && (link->credits || !link->accesses->is_by_peer) && can_post(link))
		vs_advance_access(link);
	if (link->queue && !link->credits && !link->is_stalled)
		trace(link, link->queue, VS_STEP_NO_CREDIT, link->queue->envelope.bytes);
	link->is_stalled = link->queue && !link->credits;
	link->is_pumping = false;
}

void vs_schedule(struct vs_link *link, struct vs_transfer *transfer, enum vs_step step)
{
	transfer->step = step;
	if (!transfer->is_queued)
		DL_APPEND(link->queue, transfer);
	transfer->is_queued = true;
	if (link->state == VS_LINK_IDLE)
		vs_dial(link);
	else if (link->state != VS_LINK_CONNECTED)
		trace(link, transfer, VS_STEP_QUEUED, transfer->envelope.bytes);
	vs_pump(link);
}

void vs_send_completed(struct vs_slot *slot)
{
	struct vs_slot was = *slot;

	vs_return_slot(slot);
	if (was.link)
		was.link->room += was.requests;
	if (was.link && was.writer) {
		vs_unpin(was.region);
		was.writer->writes--;
		end_if_sent(was.link, was.writer);
	}
	if (was.access)
		vs_access_completed(slot, &was);
	while (starved && vs_net.free_slots) {
		struct vs_link *link = starved;

		DL_DELETE(starved, link);
		link->is_starved = false;
		vs_pump(link);
	}
	if (was.link)
		vs_pump(was.link);
}

void vs_net_send(struct vs_transfer *transfer)
{
	bool is_eager =
		!transfer->is_synchronous && transfer->envelope.bytes <= vs_net.settings.eager;

	if (transfer->peer == vs_boot.rank)
		vs_loop_send(transfer);
	else
		vs_schedule(vs_link_to(transfer->peer), transfer,
			    is_eager ? VS_STEP_EAGER : VS_STEP_RTS);
}

void vs_net_cancel(struct vs_transfer *send)
{
	if (send->peer == vs_boot.rank) {
		vs_loop_cancel(send);
	} else if (!send->number) {
		dequeue(vs_link_to(send->peer), send);
		send->was_cancelled = true;
		send->done(send);
	} else if (send->step == VS_STEP_RTS) {
		vs_schedule(vs_link_to(send->peer), send, VS_STEP_CANCEL);
	}
}
