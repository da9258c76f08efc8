/*
 * Writing to the journal. A writer is one thread's, so an event takes no lock. Its rings overwrite
 * their oldest records, and only with --lossless does it ever wait. Nothing here allocates, and a
 * descriptor is open only for the moment in which a ring is made.
 */
#ifndef VS_JOURNAL_WRITER_H
#define VS_JOURNAL_WRITER_H

#include "journal/files.h"
#include "journal/page.h"
#include "journal/record.h"

/* Far below PATH_MAX, as paths are built on the small stacks of signal handlers. */
#define VS_JOURNAL_PATH_SIZE 256

/* One process's share of the journal. */
struct vs_journal {
	const struct vs_journal_settings *settings;
	char folder[VS_JOURNAL_PATH_SIZE];
	uint32_t pid;
	uint64_t image;
	_Atomic uint64_t ring_bytes;
};

struct vs_ring {
	/* Records may go from `at` up to `limit`. Both are NULL while there is no ring. */
	char *at, *limit;
	uint64_t origin; /* added to an address in this turn, it gives the position */
	struct vs_ring_header *header;
	size_t size;
	uint64_t turn_began_ns, next_try_ns;
};

/* The caller sets `journal`, `status`, `number` and `has_counter`, and zeroes the rest. */
struct __attribute__((aligned(64))) vs_writer {
	struct vs_thread_status *status;
	uint64_t stamp; /* of its latest record */
	uint32_t seq;
	uint16_t number;
	bool has_counter;
	/* So much traffic has been written that what is still open should be restated. */
	bool checkpoint_is_due;
	struct vs_ring rings[VS_THREAD_RINGS];
	struct vs_journal *journal;
	uint64_t checkpoint_position;
	unsigned waits_in_vain;
};

/* For the calling process. `scratch` has the journal's folder. False, with errno. */
bool vs_open_journal(struct vs_journal *journal, const char *scratch);

/* Makes the rings now, and not at the first events. False, with errno. */
bool vs_make_rings(struct vs_writer *writer);
/* For the child of a fork. The files stay. */
void vs_unmap_rings(struct vs_writer *writer);

/*
 * Writes an event, of whose head `tid` and `call` are read. `flags` is 0 or VS_ENDS_CALL. Returns
 * its `seq`, which it takes even if there is no room for it.
 */
uint32_t vs_write_event(struct vs_writer *writer, enum vs_event_id id, const struct vs_head *event,
			unsigned flags);

/* The steps of that, for those who inline it. */

/* A ring is too large for the cache, and the drainer has read it since. */
#define VS_PREFETCH_BYTES 1024

VS_INLINE bool vs_has_room(const struct vs_ring *ring, size_t size)
{
	return __builtin_expect((uintptr_t)ring->at + size <= (uintptr_t)ring->limit, 1);
}

VS_INLINE struct vs_record vs_begin_record(const struct vs_writer *writer,
					   const struct vs_ring *ring, unsigned id, size_t size,
					   uint32_t tid, uint32_t call, uint64_t stamp)
{
	struct vs_record record;

	record.stamp = stamp;
	record.position = ring->origin + (uintptr_t)ring->at;
	record.seq = writer->seq + 1;
	record.tid = tid;
	record.call = call == VS_OPENS_CALL ? record.seq : call;
	record.id = (uint16_t)id;
	record.writer = writer->number;
	record.size = size;
	return record;
}

VS_INLINE uint32_t vs_end_record(struct vs_writer *writer, struct vs_ring *ring, char *at,
				 const struct vs_record *record)
{
	uint32_t last = record->seq + !!(record->id & VS_ENDS_CALL);

	ring->at = at + record->size;
	__builtin_prefetch(at + VS_PREFETCH_BYTES, 1);
	writer->seq = last;
	writer->stamp = record->stamp;
	atomic_store_explicit(&ring->header->head, record->position + record->size,
			      memory_order_release);
	writer->status->events = last;
	return record->seq;
}

#endif
