/*
 * One-sided accesses. A long span goes straight from or to the program's memory, if that can be
 * registered. Short ones go through a slot's buffer, as many at once as fit: writes as a chain with
 * one completion, and reads as a single one that takes the gaps too.
 */
#include "transport/rdma/cache.h"
#include "transport/rdma/packets.h"

#define LONGEST_CHAIN 64U

struct ibv_mr *vs_net_expose(void *start, size_t bytes)
{
	struct ibv_mr *region =
		vs_register(start, bytes, IBV_ACCESS_LOCAL_WRITE | vs_remote_rights());

	/* A window may be over constants. */
	if (!region && errno == EFAULT)
		region = ibv_reg_mr(vs_net.pd, start, bytes, IBV_ACCESS_REMOTE_READ);
	return region;
}

void vs_net_conceal(struct ibv_mr *region)
{
	if (region)
		ibv_dereg_mr(region);
}

bool vs_net_has_atomics(void)
{
	return vs_net.device.atomic_cap != IBV_ATOMIC_NONE;
}

static void trace(enum vs_rma_step step, const struct vs_link *link, const struct vs_slot *slot,
		  struct vs_span span)
{
	VS_TRACE(rma, .step = step, .peer = link->label, .wr_id = (uintptr_t)slot,
		 .addr = span.address, .rkey = span.rkey, .bytes = (uint32_t)span.bytes);
}

void vs_net_trace(enum vs_rma_step step, int peer, struct vs_span span)
{
	trace(step, vs_link_to(peer), NULL, span);
}

static struct ibv_send_wr request_for(const struct vs_access *access, enum vs_rma_step verb,
				      struct vs_span piece)
{
	if (verb == VS_RMA_ADD)
		return (struct ibv_send_wr){ .opcode = IBV_WR_ATOMIC_FETCH_AND_ADD,
					     .wr.atomic = { piece.address, access->operand, 0,
							    piece.rkey } };
	if (verb == VS_RMA_SWAP)
		return (struct ibv_send_wr){ .opcode = IBV_WR_ATOMIC_CMP_AND_SWP,
					     .wr.atomic = { piece.address, access->expected,
							    access->operand, piece.rkey } };
	return (struct ibv_send_wr){ .opcode = verb == VS_RMA_READ ? IBV_WR_RDMA_READ
								   : IBV_WR_RDMA_WRITE,
				     .wr.rdma = { piece.address, piece.rkey } };
}

/* What is left of the span that is next. */
static struct vs_span rest_of(const struct vs_access *access)
{
	struct vs_span span = access->spans[access->span];

	return (struct vs_span){ span.address + access->in_span, span.bytes - access->in_span,
				 span.rkey };
}

static void pass(struct vs_access *access, uint64_t bytes)
{
	access->moved += bytes;
	access->in_span += bytes;
	if (access->in_span == access->spans[access->span].bytes) {
		access->in_span = 0;
		access->span++;
	}
}

static void post_one(struct vs_slot *slot, enum vs_rma_step verb, struct vs_span piece,
		     const void *local, uint32_t lkey)
{
	struct ibv_send_wr request = request_for(slot->access, verb, piece);

	if (verb != VS_RMA_WRITE && !vs_reads_to(slot->link))
		VS_DIE("a window needs RDMA reads, and the connection to %s allows none",
		       slot->link->title);
	request.sg_list = &(struct ibv_sge){ (uintptr_t)local, (uint32_t)piece.bytes, lkey };
	trace(verb, slot->link, slot, piece);
	vs_post(slot, &request, 1);
}

/* The event has the first address, and all the bytes. */
static void post_writes(struct vs_slot *slot, struct vs_access *access)
{
	struct ibv_send_wr requests[LONGEST_CHAIN];
	struct ibv_sge sges[LONGEST_CHAIN];
	struct vs_span all = rest_of(access);
	uint32_t count = 0, used = 0;

	do {
		struct vs_span piece = rest_of(access);
		uint32_t bytes = (uint32_t)MIN(piece.bytes, vs_net.settings.eager);

		sges[count] =
			(struct ibv_sge){ (uintptr_t)slot->buffer + used, bytes, vs_net.lkey };
		requests[count] = request_for(access, VS_RMA_WRITE, piece);
		requests[count].sg_list = &sges[count];
		requests[count++].send_flags =
			bytes <= slot->link->max_inline ? IBV_SEND_INLINE : 0;
		used += bytes;
		pass(access, bytes);
	} while (access->span < access->span_count &&
		 count < MIN(LONGEST_CHAIN, slot->link->room) && rest_of(access).rkey == all.rkey &&
		 used + rest_of(access).bytes <= vs_net.settings.eager);
	memcpy(slot->buffer, access->data + access->moved - used, used);
	all.bytes = used;
	trace(VS_RMA_WRITE, slot->link, slot, all);
	vs_post(slot, requests, count);
}

static void post_fetch(struct vs_slot *slot, struct vs_access *access)
{
	struct vs_span all = rest_of(access);
	uint64_t end = all.address + MIN(all.bytes, vs_net.settings.eager);
	bool is_whole = !access->in_span && all.bytes <= vs_net.settings.eager;

	slot->copy_to = access->data + access->moved;
	slot->spans = is_whole ? &access->spans[access->span] : NULL;
	slot->bytes = end - all.address;
	pass(access, slot->bytes);
	while (is_whole && access->span < access->span_count) {
		struct vs_span next = rest_of(access);
		uint64_t low = MIN(all.address, next.address),
			 high = MAX(end, next.address + next.bytes);

		if (next.rkey != all.rkey || high - low > vs_net.settings.eager)
			break;
		all.address = low;
		end = high;
		slot->bytes += next.bytes;
		pass(access, next.bytes);
	}
	slot->address = all.address;
	all.bytes = end - all.address;
	post_one(slot, access->verb, all, slot->buffer, vs_net.lkey);
}

static void post_next(struct vs_slot *slot, struct vs_access *access)
{
	struct vs_span piece = rest_of(access);
	char *local = access->data + access->moved;

	piece.bytes = vs_piece(piece.bytes);
	if (piece.bytes > vs_net.settings.eager)
		slot->region = vs_pin(local, piece.bytes, access->verb == VS_RMA_READ);
	if (slot->region) {
		pass(access, piece.bytes);
		post_one(slot, access->verb, piece, local, slot->region->mr->lkey);
	} else {
		(access->verb == VS_RMA_WRITE ? post_writes : post_fetch)(slot, access);
	}
}

void vs_advance_access(struct vs_link *link)
{
	struct vs_access *access = link->accesses;
	/* On iWARP a write completes before it has arrived, but a read waits for it. */
	size_t steps = access->span_count + (vs_net.is_iwarp && access->verb == VS_RMA_WRITE);

	if (access->is_by_peer) {
		vs_ask_to_add(link, access);
		access->span++;
	} else {
		struct vs_slot *slot = vs_take_slot(link);

		slot->access = access;
		access->outstanding++;
		if (access->span < access->span_count) {
			post_next(slot, access);
		} else {
			post_one(slot, VS_RMA_READ,
				 (struct vs_span){ access->spans->address, 1, access->spans->rkey },
				 slot->buffer, vs_net.lkey);
			access->span++;
		}
	}
	if (access->span == steps) {
		DL_DELETE(link->accesses, access);
		access->prev = NULL;
	}
}

static void copy_out(const struct vs_slot *slot)
{
	const struct vs_span *span =
		slot->spans ?: &(struct vs_span){ slot->address, slot->bytes, 0 };

	for (uint64_t done = 0; done < slot->bytes; done += span++->bytes)
		memcpy(slot->copy_to + done, slot->buffer + (span->address - slot->address),
		       span->bytes);
}

void vs_access_completed(const struct vs_slot *slot, const struct vs_slot *was)
{
	trace(VS_RMA_DONE, was->link, slot, (struct vs_span){ 0 });
	if (was->region)
		vs_unpin(was->region);
	copy_out(was);
	if (!--was->access->outstanding && !was->access->prev)
		was->access->done(was->access);
}

void vs_net_access(struct vs_access *access)
{
	struct vs_link *link = vs_link_to(access->peer);

	DL_APPEND(link->accesses, access);
	if (link->state == VS_LINK_IDLE)
		vs_dial(link);
	vs_pump(link);
}
