#include "transport/softdev/wire.h"

#include "transport/softdev/faults.h"
#include "transport/softdev/nic.h"

#include <stdio.h>
#include <stdlib.h>

#define PAGE 4096U
#define INLINE_BYTES 72U
#define MAX_WATCHED 8
#define BATCH 32
#define WIDE_FRAME (64 * 1024)
#define STALL_NS VS_SECOND

/* The first links of a run are wide. The rest are narrow, so that all pairs of a large job fit. */
static const struct shape {
	uint32_t frames, bytes, limit;
} wide = { 256, 512 * 1024, WIDE_FRAME }, narrow = { 32, 16 * 1024, VS_MAX_MTU };

struct frame {
	_Alignas(2 * VS_LINE) _Atomic uint32_t stamp; /* its position plus one, stored last */
	uint32_t bulk_at;
	struct vs_header header;
	unsigned char payload[INLINE_BYTES];
	uint64_t due; /* only if there are faults */
};

/* It belongs to two slots, and outlives their processes. Longer payloads follow the frames. */
struct link {
	_Atomic uint32_t tail;
	_Atomic bool wants_room;
	_Alignas(2 * VS_LINE) _Atomic bool watched, owing;
	struct frame frames[];
};

struct end {
	struct link *link;
	unsigned char *bulk;
	struct shape shape;
	uint32_t position;
};

struct letter {
	struct letter *prev, *next;
	struct vs_header header;
	unsigned char payload[];
};

struct vs_peer {
	struct vs_node *node;
	struct end in, out;
	uint32_t tail;				     /* of `out`, when last read */
	uint32_t bulk_head, bulk_tail, bulk_claimed; /* positions in its bulk */
	uint64_t full_since;
	int owed;
	bool sent, touched;
	struct letter *backlog;
	struct vs_peer *next_touched, *next_backlogged;
};

static struct wire {
	struct vs_peer *peers, *touched, *backlogged, *latest;
	struct vs_peer *watched[MAX_WATCHED];
	unsigned watching;
	uint32_t slot;
	bool losing; /* what was claimed last leads nowhere */
} wire;

static uint32_t slot_of(const struct vs_peer *peer)
{
	return (uint32_t)(peer - wire.peers);
}

static struct frame *frame_at(const struct end *end, uint32_t position)
{
	return &end->link->frames[position & (end->shape.frames - 1)];
}

static bool is_filled(const struct end *end, uint32_t position)
{
	return atomic_load_explicit(&frame_at(end, position)->stamp, memory_order_acquire) ==
	       position + 1;
}

static uint32_t bulk_size(uint32_t size)
{
	return size <= INLINE_BYTES ? 0 : roundup(size, VS_LINE);
}

static unsigned char *payload_of(const struct end *end, struct frame *frame, uint32_t size,
				 uint32_t bulk_at)
{
	return size <= INLINE_BYTES ? frame->payload
				    : end->bulk + (bulk_at & (end->shape.bytes - 1));
}

static uint64_t bulk_offset(const struct shape *shape)
{
	return roundup(sizeof(struct link) + shape->frames * sizeof(struct frame), PAGE);
}

/* An entry of the table of links is twice the link's page in the fabric, plus one if it is wide. */
static void open_end(struct end *end, uint32_t entry)
{
	unsigned char *start = (unsigned char *)vs_fabric + (uint64_t)(entry / 2) * PAGE;

	end->shape = entry % 2 ? wide : narrow;
	end->link = (struct link *)start;
	end->bulk = start + bulk_offset(&end->shape);
	end->position = end->link->tail;
}

static uint32_t make_link(void)
{
	static bool said;
	uint64_t room = vs_fabric->size - sizeof(*vs_fabric);
	const struct shape *shape = vs_fabric->arena_used < room / 8 ? &wide : &narrow;
	uint64_t size = bulk_offset(shape) + shape->bytes;
	uint64_t at = atomic_fetch_add(&vs_fabric->arena_used, size);

	if (at + size <= room)
		return (uint32_t)((sizeof(*vs_fabric) + at) / PAGE * 2 + (shape == &wide));
	if (!said)
		fputs("verbscope: the software device has no room for another pair of processes; "
		      "their packets are lost\n",
		      stderr);
	said = true;
	return 0;
}

/* Goes on where an earlier process in this slot stopped. */
static bool open_outbound(struct vs_peer *peer)
{
	_Atomic uint32_t *entry = &vs_fabric->links[slot_of(peer)][wire.slot];
	struct end *out = &peer->out;

	if (!*entry)
		*entry = make_link();
	if (!*entry)
		return false;
	open_end(out, *entry);
	peer->node = &vs_fabric->nodes[slot_of(peer)];
	peer->tail = out->position;
	peer->bulk_head = peer->bulk_tail = frame_at(out, out->position)->bulk_at;
	for (; is_filled(out, out->position); out->position++) {
		const struct frame *frame = frame_at(out, out->position);

		peer->bulk_head = frame->bulk_at + bulk_size(frame->header.size);
	}
	peer->bulk_head = roundup(peer->bulk_head, VS_LINE);
	return true;
}

static void mark_ready(struct vs_node *node, uint32_t slot)
{
	node->ready[slot / 64] |= 1ULL << slot % 64;
}

static void open_inbound(struct vs_peer *peer)
{
	uint32_t entry = vs_fabric->links[wire.slot][slot_of(peer)];

	if (!entry)
		return;
	open_end(&peer->in, entry);
	peer->node = &vs_fabric->nodes[slot_of(peer)];
	if (wire.watching < MAX_WATCHED) {
		wire.watched[wire.watching++] = peer;
		peer->in.link->watched = true;
	}
}

int vs_open_wire(void)
{
	wire = (struct wire){ .peers = calloc(VS_MAX_NODES, sizeof(struct vs_peer)),
			      .slot = vs_nic.id % VS_MAX_NODES };
	if (!wire.peers)
		return -ENOMEM;
	for (uint32_t slot = 0; slot < vs_fabric->slots; slot++) {
		uint32_t in = vs_fabric->links[wire.slot][slot];
		uint32_t out = vs_fabric->links[slot][wire.slot];
		struct end inherited;

		/* Else its peers would wait for ever for what the slot's last process owed them. */
		if (out) {
			open_end(&inherited, out);
			inherited.link->owing = false;
		}
		if (in) {
			open_end(&inherited, in);
			inherited.link->watched = false;
			mark_ready(vs_nic.node, slot);
		}
	}
	return 0;
}

struct vs_peer *vs_peer_of(vs_node_id id)
{
	struct vs_peer *peer = &wire.peers[id % VS_MAX_NODES];

	return vs_is_live(id) && (peer->out.link || open_outbound(peer)) ? peer : NULL;
}

int vs_peer_rank(const struct vs_peer *peer)
{
	return peer ? peer->node->rank : VS_ANY_RANK;
}

uint32_t vs_frame_limit(const struct vs_peer *peer)
{
	return peer ? peer->out.shape.limit : wide.limit;
}

static void touch(struct vs_peer *peer)
{
	vs_count(&vs_nic.activity);
	if (!peer->touched)
		LL_PREPEND2(wire.touched, peer, next_touched);
	peer->touched = true;
}

static bool fits(struct vs_peer *peer, uint32_t size)
{
	const struct shape *shape = &peer->out.shape;
	uint32_t bytes = bulk_size(size),
		 left = shape->bytes - (peer->bulk_head & (shape->bytes - 1));

	peer->bulk_claimed = peer->bulk_head + (bytes > left ? left : 0);
	return peer->out.position - peer->tail < shape->frames &&
	       peer->bulk_claimed + bytes - peer->bulk_tail <= shape->bytes;
}

static bool fits_now(struct vs_peer *peer, uint32_t size)
{
	uint32_t tail = peer->out.link->tail;

	if (tail != peer->tail)
		peer->full_since = 0;
	peer->tail = tail;
	peer->bulk_tail =
		tail == peer->out.position ? peer->bulk_head : frame_at(&peer->out, tail)->bulk_at;
	return fits(peer, size);
}

static void *claim(struct vs_peer *peer, uint32_t size)
{
	struct end *out = &peer->out;

	if (!fits(peer, size) && !fits_now(peer, size)) {
		if (!out->link->wants_room)
			out->link->wants_room = true;
		/* The receiver may have made room just before it could see the wish. */
		if (!fits_now(peer, size))
			return NULL;
	}
	return payload_of(out, frame_at(out, out->position), size, peer->bulk_claimed);
}

static void publish(struct vs_peer *peer, const struct vs_header *header)
{
	struct frame *frame = frame_at(&peer->out, peer->out.position);

	if (vs_nic.faulty)
		frame->due = vs_now() + vs_fault_delay(vs_peer_rank(peer));
	frame->bulk_at = peer->bulk_claimed;
	frame->header = *header;
	atomic_store_explicit(&frame->stamp, ++peer->out.position, memory_order_release);
	peer->bulk_head = peer->bulk_claimed + bulk_size(header->size);
	peer->sent = true;
	wire.latest = peer;
	touch(peer);
	/* Let a sleeping receiver copy while we copy the next. */
	if (header->size > VS_MAX_MTU)
		vs_flush_wire();
}

/* A cut holds letters back, as the connection manager would repeat them. */
static bool send_backlog(struct vs_peer *peer)
{
	bool live = vs_slot_is_live(peer->node), moved = false;

	while (peer->backlog) {
		struct letter *letter = peer->backlog;

		if (live) {
			bool cut = vs_nic.faulty && vs_fault_severs(vs_peer_rank(peer));
			void *payload = cut ? NULL : claim(peer, letter->header.size);

			if (!payload)
				break;
			memcpy(payload, letter->payload, letter->header.size);
			publish(peer, &letter->header);
		}
		DL_DELETE(peer->backlog, letter);
		free(letter);
		moved = true;
	}
	if (!peer->backlog)
		LL_DELETE2(wire.backlogged, peer, next_backlogged);
	return moved;
}

void *vs_claim(struct vs_peer *peer, uint32_t size)
{
	static unsigned char nowhere[WIDE_FRAME];

	if (!peer || (vs_nic.faulty && vs_fault_severs(vs_peer_rank(peer)))) {
		wire.losing = true;
		return nowhere;
	}
	wire.losing = false;
	if (peer->backlog)
		send_backlog(peer);
	return peer->backlog ? NULL : claim(peer, size);
}

uint32_t vs_send(struct vs_peer *peer, const struct vs_header *header)
{
	if (!peer)
		return 0;
	if (!wire.losing &&
	    !(vs_nic.faulty && vs_fault_drops(vs_peer_rank(peer), header->type >= VS_DATA)))
		publish(peer, header);
	return peer->out.position;
}

void vs_send_surely(struct vs_peer *peer, const struct vs_header *header, const void *payload)
{
	struct letter *letter = peer ? malloc(sizeof(*letter) + header->size) : NULL;

	if (!letter)
		return;
	letter->header = *header;
	if (payload)
		memcpy(letter->payload, payload, header->size);
	if (!peer->backlog)
		LL_PREPEND2(wire.backlogged, peer, next_backlogged);
	DL_APPEND(peer->backlog, letter);
	send_backlog(peer);
	if (peer->backlog)
		vs_look_again_soon();
}

bool vs_is_stalled(struct vs_peer *peer)
{
	if (!peer->full_since)
		peer->full_since = vs_now();
	return vs_now() - peer->full_since > STALL_NS;
}

void vs_owe(struct vs_peer *peer, int change)
{
	peer->owed += change;
	peer->out.link->owing = peer->owed > 0;
}

static void grant_room(struct vs_peer *peer)
{
	if (peer->in.link && peer->in.link->wants_room) {
		peer->in.link->wants_room = false;
		vs_ring_if_listening(peer->node);
	}
}

/* Returns how many frames it took. */
static uint32_t receive(struct vs_peer *peer, uint32_t most)
{
	struct end *in = &peer->in;
	uint32_t count = 0;

	for (; count < most && is_filled(in, in->position); count++) {
		struct frame *frame = frame_at(in, in->position);
		struct vs_header header = frame->header;

		if (vs_nic.faulty && frame->due > vs_now()) {
			vs_set_alarm(frame->due);
			break;
		}
		vs_deliver(&header, payload_of(in, frame, header.size, frame->bulk_at));
		/* After the answer, which vs_has_answered() relies on. */
		atomic_store_explicit(&in->link->tail, ++in->position, memory_order_release);
		touch(peer);
		if (header.size >= VS_MAX_MTU) {
			vs_nic.streaming = true;
			vs_flush_wire();
		}
	}
	return count;
}

bool vs_has_answered(struct vs_peer *peer, uint32_t mark)
{
	bool answered;

	if (!peer)
		return true;
	answered = (int32_t)(peer->out.link->tail - mark) >= 0;
	if (!peer->in.link)
		open_inbound(peer);
	if (peer->in.link) {
		answered = answered && !peer->in.link->owing;
		receive(peer, peer->in.shape.frames);
	}
	return answered || !vs_slot_is_live(peer->node);
}

bool vs_has_unread(vs_node_id id)
{
	struct vs_peer *peer = &wire.peers[id % VS_MAX_NODES];

	if (!peer->in.link)
		open_inbound(peer);
	if (!peer->in.link || !is_filled(&peer->in, peer->in.position))
		return false;
	/* It may have died before it could announce them. */
	mark_ready(vs_nic.node, slot_of(peer));
	return true;
}

void vs_nudge(void)
{
	struct vs_peer *peer = wire.latest;

	if (peer && peer->out.link->tail != peer->out.position && !peer->node->nudged) {
		peer->node->nudged = true;
		vs_ring(peer->node);
	}
}

static bool receive_announced(uint32_t word)
{
	bool moved = false;

	for (uint64_t bits = atomic_exchange(&vs_nic.node->ready[word], 0); bits;
	     bits &= bits - 1) {
		uint32_t slot = word * 64 + (uint32_t)__builtin_ctzll(bits);
		struct vs_peer *peer = &wire.peers[slot];

		if (!peer->in.link)
			open_inbound(peer);
		if (!peer->in.link)
			continue;
		moved |= receive(peer, BATCH) > 0;
		if (is_filled(&peer->in, peer->in.position))
			mark_ready(vs_nic.node, slot);
	}
	return moved;
}

bool vs_run_wire(void)
{
	struct vs_peer *peer, *next;
	bool moved = false;

	for (unsigned i = 0; i < wire.watching; i++)
		moved |= receive(wire.watched[i], BATCH) > 0;
	for (uint32_t word = 0; word * 64 < vs_fabric->slots; word++)
		if (vs_nic.node->ready[word])
			moved |= receive_announced(word);
	LL_FOREACH_SAFE2(wire.backlogged, peer, next, next_backlogged)
	{
		moved |= send_backlog(peer);
	}
	return moved;
}

bool vs_wire_has_backlog(void)
{
	return wire.backlogged;
}

void vs_flush_wire(void)
{
	if (!wire.touched)
		return;
	/* A peer says that it listens, or wants room, and then looks once more. */
	atomic_thread_fence(memory_order_seq_cst);
	for (struct vs_peer *peer = wire.touched; peer; peer = peer->next_touched) {
		if (peer->sent) {
			if (!peer->out.link->watched)
				mark_ready(peer->node, wire.slot);
			vs_ring_if_listening(peer->node);
		}
		grant_room(peer);
		peer->sent = peer->touched = false;
	}
	wire.touched = NULL;
}
