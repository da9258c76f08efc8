#include "interpose/mlx5/cq_ring.h"

#include "interpose/hash.h"
#include "interpose/mlx5/copying.h"

#include <infiniband/mlx5dv.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define MOST_ENTRIES (1U << 24)
#define FORMAT_ZIPPED (MLX5_INLINE_SCATTER_32 | MLX5_INLINE_SCATTER_64)

/* How an entry of either size ends. Without an error, the syndromes are part of its timestamp. */
struct tail {
	uint8_t hardware_err, hardware_kind, vendor_err, syndrome;
	__be32 opcode_qpn;
	__be16 index;
	uint8_t signature, op_own;
};

/* Some consecutive entries. */
struct window {
	const struct vs_cq_ring *ring;
	uint32_t first, count;
	bool has_failed;
	struct tail tails[VS_MOST_PIECES];
};

static const struct tail unwritten;

bool vs_cq_ring_init(struct vs_cq_ring *ring, uintptr_t start, uint32_t entries,
		     uint32_t entry_size, bool is_ordered)
{
	*ring = (struct vs_cq_ring){ 0 };
	if (!start || !entries || !powerof2(entries) || entries > MOST_ENTRIES ||
	    (entry_size != 64 && entry_size != 128))
		return false;
	if (!is_ordered && !(ring->digests = calloc(entries, sizeof(*ring->digests))))
		return false;
	ring->start = start;
	ring->entries = entries;
	ring->entry_size = entry_size;
	return true;
}

void vs_cq_ring_clear(struct vs_cq_ring *ring)
{
	free(ring->digests);
	*ring = (struct vs_cq_ring){ 0 };
}

/* An entry that differs in a second copy was being written, and is left for the next scan. */
static void move_window(struct window *window, uint32_t first)
{
	const struct vs_cq_ring *ring = window->ring;
	uintptr_t from =
		ring->start + ((uintptr_t)first + 1) * ring->entry_size - sizeof(unwritten);
	struct tail again[VS_MOST_PIECES];

	window->first = first;
	window->count = MIN(VS_MOST_PIECES, ring->entries - first);
	window->has_failed |=
		!vs_gather(window->tails, from, sizeof(*again), ring->entry_size, window->count) ||
		!vs_gather(again, from, sizeof(*again), ring->entry_size, window->count);
	for (uint32_t i = 0; i < window->count; i++)
		if (window->has_failed || memcmp(&again[i], &window->tails[i], sizeof(*again)) != 0)
			window->tails[i] = unwritten;
}

static struct tail tail_at(struct window *window, uint32_t position)
{
	uint32_t slot = position & (window->ring->entries - 1);

	if (slot - window->first >= window->count)
		move_window(window, slot);
	return window->tails[slot - window->first];
}

static bool is_written(struct tail tail)
{
	return tail.op_own >> 4 != MLX5_CQE_INVALID && tail.opcode_qpn;
}

/* 0 for an entry that the device has not written. */
static uint32_t digest_of(struct tail tail)
{
	uint64_t words[2] = { 0 };

	memcpy(words, &tail, sizeof(tail));
	return is_written(tail) ? (uint32_t)vs_mix(vs_mix(0, words[0]), words[1]) | 1 : 0;
}

/* The owner bit tells the even turns of the ring from the odd ones. */
static bool belongs_at(const struct vs_cq_ring *ring, struct tail tail, uint32_t position)
{
	return is_written(tail) &&
	       !(tail.op_own & MLX5_CQE_OWNER_MASK) == !(position & ring->entries);
}

static struct vs_cqe decode(struct tail tail)
{
	struct vs_cqe cqe = { .qpn = be32toh(tail.opcode_qpn) & 0xffffff,
			      .index = be16toh(tail.index),
			      .type = tail.op_own >> 4,
			      .wqe_opcode = (uint8_t)(be32toh(tail.opcode_qpn) >> 24) };

	if (cqe.type == MLX5_CQE_REQ_ERR || cqe.type == MLX5_CQE_RESP_ERR) {
		cqe.syndrome = tail.syndrome;
		cqe.vendor_err = tail.vendor_err;
		cqe.hardware_err = (uint16_t)(tail.hardware_kind >> 4 << 8 | tail.hardware_err);
	}
	return cqe;
}

/* The position of the oldest entry of a ring that is full: the first of the turn before. */
static uint32_t find_oldest(struct window *window)
{
	const struct vs_cq_ring *ring = window->ring;
	uint32_t turn = tail_at(window, 0).op_own & MLX5_CQE_OWNER_MASK ? ring->entries : 0;
	uint32_t slot = 0;

	while (slot < ring->entries && belongs_at(ring, tail_at(window, slot), turn))
		slot++;
	return turn + slot - ring->entries;
}

static void scan_in_order(struct vs_cq_ring *ring, struct window *window, vs_cqe_visitor *visit,
			  void *data)
{
	if (digest_of(tail_at(window, ring->next - 1)) != ring->latest) {
		ring->gaps++;
		ring->next = find_oldest(window);
	}
	for (uint32_t left = ring->entries; left; left--, ring->next++) {
		struct tail tail = tail_at(window, ring->next);
		struct vs_cqe cqe = decode(tail);

		if (!belongs_at(ring, tail, ring->next))
			break;
		ring->latest = digest_of(tail);
		visit(&cqe, data);
	}
}

/*
 * Errors are never zipped. Packed entries that pass for a whole one would also have to name a QP of
 * the process.
 */
static void scan_for_changes(struct vs_cq_ring *ring, struct window *window, vs_cqe_visitor *visit,
			     void *data)
{
	for (uint32_t slot = 0; slot < ring->entries && !window->has_failed; slot++) {
		struct tail tail = tail_at(window, slot);
		struct vs_cqe cqe = decode(tail);

		if (!is_written(tail) || digest_of(tail) == ring->digests[slot])
			continue;
		ring->digests[slot] = digest_of(tail);
		if ((tail.op_own & FORMAT_ZIPPED) != FORMAT_ZIPPED)
			visit(&cqe, data);
		ring->gaps++;
	}
}

bool vs_cq_ring_scan(struct vs_cq_ring *ring, vs_cqe_visitor *visit, void *data)
{
	struct window window = { .ring = ring };

	if (!ring->start)
		return false;
	(ring->digests ? scan_for_changes : scan_in_order)(ring, &window, visit, data);
	ring->gaps += window.has_failed;
	return !window.has_failed;
}
