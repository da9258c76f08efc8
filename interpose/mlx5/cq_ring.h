/*
 * Finds the new entries of a CQ that the program polls itself. Its consumer index is of no use, as
 * UCX never writes it; but polled entries stay until the device overwrites them. Only an entry's
 * last 12 bytes are read, where no payload is scattered. Scans are async-signal-safe.
 */
#ifndef VS_INTERPOSE_MLX5_CQ_RING_H
#define VS_INTERPOSE_MLX5_CQ_RING_H

#include <stdbool.h>
#include <stdint.h>

struct vs_cqe {
	uint32_t qpn;
	uint16_t index;	    /* of the WQE */
	uint8_t type;	    /* MLX5_CQE_REQ and its kin */
	uint8_t wqe_opcode; /* of a send */
	/* Of an error. `hardware_err` has the kind of that syndrome above the syndrome. */
	uint8_t syndrome, vendor_err;
	uint16_t hardware_err;
};

struct vs_cq_ring {
	uintptr_t start;
	uint32_t entries, entry_size;
	/* While this stays the same, no entry has been missed or visited out of its order. */
	uint32_t gaps;

	uint32_t next;	   /* counts modulo twice the entries, for the owner bit */
	uint32_t latest;   /* the digest of the entry before that */
	uint32_t *digests; /* of all entries, if they are not in order */
};

/*
 * The entries of a zipped CQ cannot be told from the stale and packed ones between them, and a
 * collapsed one has only one. Neither `is_ordered`. False for a shape that no CQ has.
 */
bool vs_cq_ring_init(struct vs_cq_ring *ring, uintptr_t start, uint32_t entries,
		     uint32_t entry_size, bool is_ordered);
void vs_cq_ring_clear(struct vs_cq_ring *ring);

typedef void vs_cqe_visitor(const struct vs_cqe *cqe, void *data);
/* Visits what no earlier scan has, oldest first if it can. False if the ring is unreadable. */
bool vs_cq_ring_scan(struct vs_cq_ring *ring, vs_cqe_visitor *visit, void *data);

#endif
