/*
 * One-sided accesses. Each span takes one work request or more: a short piece goes through a slot's
 * buffer, and a long one straight from the program's memory if that can be registered.
 */
#include "transport/rdma/cache.h"
#include "transport/rdma/packets.h"

struct ibv_mr *vs_net_expose(void *start, size_t bytes)
{
	unsigned rights = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE |
			  IBV_ACCESS_REMOTE_READ |
			  (vs_net_has_atomics() ? IBV_ACCESS_REMOTE_ATOMIC : 0);
	struct ibv_mr *region = ibv_reg_mr(vs_net.pd, start, bytes, rights);

	if (!region && errno == ENOMEM) {
		vs_drop_idle_regions();
		region = ibv_reg_mr(vs_net.pd, start, bytes, rights);
	}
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

/* `local` is NULL for a read whose bytes nobody wants. Returns how much of the piece it took. */
static uint64_t post_piece(struct vs_link *link, struct vs_access *access, enum vs_rma_step verb,
			   struct vs_span piece, char *local)
{
	struct ibv_send_wr request = request_for(access, verb, piece);
	struct vs_slot *slot = vs_take_slot(link);
	struct ibv_sge sge = { (uintptr_t)slot->buffer, 0, vs_net.lkey };

	if (verb != VS_RMA_WRITE && !vs_reads_to(link))
		VS_DIE("a window needs RDMA reads, and the connection to %s allows none",
		       link->title);
	if (piece.bytes > vs_net.settings.eager)
		slot->region = vs_pin(local, piece.bytes, verb == VS_RMA_READ);
	if (slot->region) {
		sge = (struct ibv_sge){ (uintptr_t)local, 0, slot->region->mr->lkey };
	} else if (verb == VS_RMA_WRITE) {
		piece.bytes = MIN(piece.bytes, vs_net.settings.eager);
		memcpy(slot->buffer, local, piece.bytes);
		request.send_flags = piece.bytes <= link->max_inline ? IBV_SEND_INLINE : 0;
	} else {
		slot->copy_bytes = piece.bytes = MIN(piece.bytes, vs_net.settings.eager);
		slot->copy_to = local;
	}
	sge.length = (uint32_t)piece.bytes;
	slot->access = access;
	access->outstanding++;
	trace(verb, link, slot, piece);
	vs_post(slot, &request, sge);
	return piece.bytes;
}

static void dequeue(struct vs_link *link, struct vs_access *access)
{
	DL_DELETE(link->accesses, access);
	access->prev = NULL;
}

void vs_advance_access(struct vs_link *link)
{
	struct vs_access *access = link->accesses;
	/* On iWARP a write completes before it has arrived, but a read waits for it. */
	size_t steps = access->span_count + (vs_net.is_iwarp && access->verb == VS_RMA_WRITE);
	struct vs_span span = access->spans[MIN(access->span, access->span_count - 1)];

	if (access->is_by_peer) {
		vs_ask_to_add(link, access);
		access->span++;
	} else if (access->span == access->span_count) {
		post_piece(link, access, VS_RMA_READ,
			   (struct vs_span){ span.address, 1, span.rkey }, NULL);
		access->span++;
	} else {
		struct vs_span piece = { span.address + access->in_span,
					 vs_piece(span.bytes - access->in_span), span.rkey };
		uint64_t posted =
			post_piece(link, access, access->verb, piece, access->data + access->moved);

		access->moved += posted;
		access->in_span = (access->in_span + posted) % span.bytes;
		access->span += !access->in_span;
	}
	if (access->span == steps)
		dequeue(link, access);
}

void vs_access_completed(const struct vs_slot *slot, const struct vs_slot *was)
{
	trace(VS_RMA_DONE, was->link, slot, (struct vs_span){ 0 });
	if (was->region)
		vs_unpin(was->region);
	if (was->copy_to)
		memcpy(was->copy_to, was->buffer, was->copy_bytes);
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
