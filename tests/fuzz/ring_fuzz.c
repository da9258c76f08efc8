/*
 * A drainer's reading of a ring. The input says which records are written, and then overwrites some
 * bytes of them and of the ring's header. Only what was written may come back, and all that was not
 * touched must.
 *
 * libFuzzer: -max_len=512 -runs=5000
 */
#include "journal/reader.h"
#include "tests/fuzz/fuzz.h"

enum { RING = 4096, MOST_OPS = 31, MOST_RECORDS = 255 };

struct plan {
	uint8_t records, lengths;
	uint16_t wild_at; /* within the header and the ring */
	uint8_t header_only;
};

static uint16_t length_of(const struct plan *plan, uint32_t seq)
{
	return (uint16_t)(seq * plan->lengths % (MOST_OPS + 1));
}

/* Returns its position. */
static uint64_t append(struct vs_ring_header *header, const struct plan *plan, uint32_t seq)
{
	uint32_t ops[MOST_OPS];
	struct vs_ev_mpi_wait event = { .site = ~seq, .ops = ops, .ops_len = length_of(plan, seq) };
	struct vs_record record = { .position = header->head, .seq = seq, .id = VS_EV_mpi_wait };
	struct vs_record padding = { .position = header->head, .writer = VS_PADDING };
	char *ring = (char *)(header + 1);

	for (size_t i = 0; i < MOST_OPS; i++)
		ops[i] = seq;
	record.size = vs_record_size(VS_EV_mpi_wait, &event.head);
	padding.size = RING - padding.position % RING;
	if (padding.size < record.size) {
		*(uint64_t *)(ring + padding.position % RING) = vs_first_word(&padding, 0);
		record.position += padding.size;
	}
	vs_put_record(ring + record.position % RING, &record, &event.head);
	header->head = record.position + record.size;
	return record.position;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const size_t whole = sizeof(struct vs_ring_header) + RING;
	struct vs_ring_reader reader = { .size = RING };
	uint64_t starts[MOST_RECORDS + 1], ends[MOST_RECORDS + 1], head;
	bool was_read[MOST_RECORDS + 1] = { false };
	size_t from, to;
	uint32_t latest = 0;
	struct plan plan;

	if (size < sizeof(plan))
		return 0;
	memcpy(&plan, data, sizeof(plan));
	reader.header = aligned_alloc(_Alignof(struct vs_ring_header), whole);
	memset(reader.header, 0, whole);
	for (uint32_t seq = 1; seq <= plan.records; seq++) {
		starts[seq] = append(reader.header, &plan, seq);
		ends[seq] = reader.header->head;
	}
	head = reader.header->head;
	from = plan.wild_at % (plan.header_only & 1 ? sizeof(*reader.header) : whole);
	to = from + size - sizeof(plan) < whole ? from + size - sizeof(plan) : whole;
	memcpy((char *)reader.header + from, data + sizeof(plan), to - from);

	while (vs_read_ring(&reader)) {
		const struct vs_ev_mpi_wait *event = &reader.entry.as.mpi_wait;

		VS_HOLDS(event->head.seq > latest && event->head.seq <= plan.records);
		latest = event->head.seq;
		VS_HOLDS(reader.entry.id == VS_EV_mpi_wait && event->site == ~latest &&
			 event->ops_len == length_of(&plan, latest));
		for (size_t i = 0; i < event->ops_len; i++)
			VS_HOLDS(event->ops[i] == latest);
		was_read[latest] = true;
	}
	/* With its head gone, a ring that has turned does not say where its records are. */
	for (uint32_t seq = 1; seq <= plan.records && (head <= RING || reader.header->head == head);
	     seq++) {
		size_t at = sizeof(*reader.header) + starts[seq] % RING;

		VS_HOLDS(was_read[seq] || starts[seq] + RING < head ||
			 (at < to && at + (ends[seq] - starts[seq]) > from));
	}
	free(reader.entry.room);
	free(reader.header);
	return 0;
}
