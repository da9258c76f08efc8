#include "journal/writer.h"

#include "tracepoints/schema.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#define GROWTH 4
/* A ring is looked after in steps of an eighth, and of this at most. */
#define LONGEST_STEP (256 * VS_KIB)
/* Up to this size a ring grows until it holds that long, and so all that LTTng has yet to write. */
#define AMPLE_RING (16 * VS_MIB)
#define TURN_NS (2 * VS_SECOND)
/* Left free, so that a later rank can still be traced; or at least say that it is not. */
#define ROOM_FOR_FIRST_RINGS (16 * VS_MIB)
#define ROOM_FOR_PAGES (4 * VS_MIB)
/* After a ring could not be made. */
#define RETRY_NS (100 * VS_MS)
/* The part of `ulimit -v` that rings may take. */
#define ADDRESS_SHARE 64

#define LOSSLESS_WAIT_NS VS_SECOND
#define MAX_WAITS_IN_VAIN 5

bool vs_open_journal(struct vs_journal *journal, const char *scratch)
{
	char path[VS_JOURNAL_PATH_SIZE + sizeof(VS_JOURNAL_SETTINGS)];
	size_t size = sizeof(*journal->settings);

	if (strlen(scratch) + sizeof("//" VS_JOURNAL_FOLDER) > sizeof(journal->folder)) {
		errno = ENAMETOOLONG;
		return false;
	}
	stpcpy(stpcpy(journal->folder, scratch), "/" VS_JOURNAL_FOLDER "/");
	stpcpy(stpcpy(path, journal->folder), VS_JOURNAL_SETTINGS);
	journal->settings = journal->settings ?: vs_map_file(path, &size, false);
	journal->pid = (uint32_t)getpid();
	journal->image = vs_now();
	journal->ring_bytes = 0;
	return journal->settings;
}

static char *data_of(const struct vs_ring *ring)
{
	return (char *)(ring->header + 1);
}

static uint64_t position_of(const struct vs_ring *ring)
{
	return ring->origin + (uintptr_t)ring->at;
}

static void move_to(struct vs_ring *ring, uint64_t position)
{
	ring->at = ring->limit = data_of(ring) + position % ring->size;
	ring->origin = position - (uintptr_t)ring->at;
}

static void unmap(struct vs_ring *ring)
{
	if (ring->header)
		munmap(ring->header, sizeof(*ring->header) + ring->size);
}

void vs_unmap_rings(struct vs_writer *writer)
{
	for (int kind = 0; kind < VS_THREAD_RINGS; kind++) {
		unmap(&writer->rings[kind]);
		writer->rings[kind] = (struct vs_ring){ 0 };
	}
}

/* No record lies across a multiple of the old size, and so none across the new ring's end. */
static void copy_records(const struct vs_ring *to, const struct vs_ring *from)
{
	uint64_t head = position_of(from);

	for (uint64_t at = head - MIN(head, from->size); at < head;) {
		size_t piece = MIN(head - at, from->size - at % from->size);

		memcpy(data_of(to) + at % to->size, data_of(from) + at % from->size, piece);
		at += piece;
	}
	*to->header = *from->header;
	to->header->is_replaced = false;
}

static bool replace(struct vs_writer *writer, struct vs_ring *ring, size_t size)
{
	struct vs_journal *journal = writer->journal;
	const struct vs_ring_name name = { journal->image, journal->pid, writer->number,
					   (uint32_t)(ring - writer->rings) };
	char path[VS_JOURNAL_PATH_SIZE + VS_RING_NAME_SIZE], draft[sizeof(path) + 1];
	struct vs_ring larger = { .size = size, .turn_began_ns = vs_coarse_now() }, smaller;

	vs_write_ring_name(stpcpy(path, journal->folder), &name);
	vs_write_ring_name(stpcpy(stpcpy(draft, journal->folder), "."), &name);
	larger.header = vs_create_mapped(draft, sizeof(*larger.header) + size,
					 ring->size ? ROOM_FOR_FIRST_RINGS : ROOM_FOR_PAGES);
	if (!larger.header)
		return false;
	if (ring->header) {
		copy_records(&larger, ring);
		ring->header->is_replaced = true;
	}
	if (rename(draft, path)) {
		unlink(draft);
		unmap(&larger);
		return false;
	}
	move_to(&larger, position_of(ring));
	journal->ring_bytes += size - ring->size;
	/* In this order, for the child of a fork that another thread makes meanwhile. */
	smaller = *ring;
	*ring = larger;
	unmap(&smaller);
	return true;
}

bool vs_make_rings(struct vs_writer *writer)
{
	for (struct vs_ring *ring = writer->rings; ring < writer->rings + VS_THREAD_RINGS; ring++)
		if (!ring->header && !replace(writer, ring, VS_SMALLEST_RING))
			return false;
	return true;
}

static size_t step_of(const struct vs_ring *ring)
{
	return MIN(ring->size / 8, LONGEST_STEP);
}

static uint64_t backlog_of(const struct vs_ring *ring)
{
	return position_of(ring) - MIN(ring->header->drained, position_of(ring));
}

static bool should_grow(const struct vs_writer *writer, const struct vs_ring *ring, bool turns)
{
	const struct vs_journal_settings *settings = writer->journal->settings;
	/* A record is about a quarter longer than its event in the trace. */
	uint64_t wanted = ring == &writer->rings[VS_TRAFFIC_RING] ? settings->ring / 4 * 5 : 0;

	if (wanted && !settings->lossless)
		return ring->size < wanted && turns;
	if (ring->size >= VS_LARGEST_RING)
		return false;
	return backlog_of(ring) > ring->size / 4 * 3 ||
	       (turns &&
		(ring->size < wanted ||
		 (ring->size < AMPLE_RING && vs_coarse_now() - ring->turn_began_ns < TURN_NS)));
}

/* Its present size, if no more can be had. */
static size_t larger_size(const struct vs_writer *writer, const struct vs_ring *ring)
{
	const struct vs_journal *journal = writer->journal;
	uint64_t allowance = journal->settings->allowance, wanted = journal->settings->ring / 4 * 5;
	struct rlimit addresses = { RLIM_INFINITY, RLIM_INFINITY };
	struct rlimit files = addresses;
	size_t size = ring->size;

	getrlimit(RLIMIT_AS, &addresses);
	getrlimit(RLIMIT_FSIZE, &files);
	allowance = MIN(allowance, addresses.rlim_cur / ADDRESS_SHARE);
	while (size < GROWTH * ring->size && 2 * size < files.rlim_cur &&
	       journal->ring_bytes - ring->size + 2 * size <= allowance &&
	       (size == ring->size || size < (wanted ?: VS_LARGEST_RING)))
		size *= 2;
	return size;
}

static void grow_if_need_be(struct vs_writer *writer, struct vs_ring *ring, size_t record)
{
	size_t size = ring->size;

	if (size &&
	    should_grow(writer, ring, position_of(ring) % size + step_of(ring) + record >= size))
		size = larger_size(writer, ring);
	for (size = MAX(size, VS_SMALLEST_RING); size < 4 * record;)
		size *= 2;
	if (size > ring->size && vs_coarse_now() >= ring->next_try_ns &&
	    !replace(writer, ring, size))
		ring->next_try_ns = vs_coarse_now() + RETRY_NS;
}

/* Until `size` more bytes would overwrite nothing that the drainer lacks. */
static void await_drainer(struct vs_writer *writer, const struct vs_ring *ring, size_t size)
{
	uint64_t deadline = vs_now() + LOSSLESS_WAIT_NS;

	if (writer->waits_in_vain >= MAX_WAITS_IN_VAIN && backlog_of(ring) + size > ring->size)
		return;
	while (backlog_of(ring) + size > ring->size && vs_now() < deadline)
		poll(NULL, 0, 1);
	writer->waits_in_vain =
		backlog_of(ring) + size > ring->size ? writer->waits_in_vain + 1 : 0;
}

static void begin_turn(struct vs_ring *ring, size_t left)
{
	const struct vs_record padding = { .position = position_of(ring),
					   .writer = VS_PADDING,
					   .size = left };

	if (left)
		__atomic_store_n((uint64_t *)ring->at, vs_first_word(&padding, 0),
				 __ATOMIC_RELEASE);
	move_to(ring, padding.position + left);
	ring->turn_began_ns = vs_coarse_now();
}

static void note_checkpoint(struct vs_writer *writer, const struct vs_ring *ring)
{
	uint64_t kept = MIN(ring->size, writer->journal->settings->ring ?: ring->size);

	if (position_of(ring) - writer->checkpoint_position < MIN(kept / 4, LONGEST_STEP))
		return;
	writer->checkpoint_position = position_of(ring);
	writer->checkpoint_is_due = true;
}

static bool begin_step(struct vs_writer *writer, struct vs_ring *ring, size_t record)
{
	size_t left, step;

	grow_if_need_be(writer, ring, record);
	if (2 * record > ring->size)
		return false;
	left = (size_t)(data_of(ring) + ring->size - ring->at);
	step = MAX(step_of(ring), record);
	if (writer->journal->settings->lossless)
		await_drainer(writer, ring, left < record ? left + step : step);
	if (left < record) {
		begin_turn(ring, left);
		left = ring->size;
	}
	ring->limit = ring->at + MIN(step, left);
	if (ring == &writer->rings[VS_TRAFFIC_RING])
		note_checkpoint(writer, ring);
	return true;
}

__attribute__((noinline)) static bool make_room(struct vs_writer *writer, struct vs_ring *ring,
						size_t record)
{
	int saved_errno = errno, cancel_state;
	bool has_room;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	has_room = begin_step(writer, ring, record);
	pthread_setcancelstate(cancel_state, NULL);
	errno = saved_errno;
	return has_room;
}

uint32_t vs_write_event(struct vs_writer *writer, enum vs_event_id id, const struct vs_head *event,
			unsigned flags)
{
	struct vs_ring *ring =
		&writer->rings[vs_event_is_setup(id) || vs_is_traffic_error(id, event)
				       ? VS_SETUP_RING
				       : VS_TRAFFIC_RING];
	size_t size = vs_record_size(id, event);
	uint32_t seq = writer->seq + 1;
	struct vs_record record;

	if (size > VS_LARGEST_RECORD ||
	    (!vs_has_room(ring, size) && !make_room(writer, ring, size))) {
		writer->status->events = writer->seq = seq + !!flags;
		return seq;
	}
	record = vs_begin_record(writer, ring, id | flags, size, event->tid, event->call,
				 vs_stamp(writer->has_counter));
	vs_put_record(ring->at, &record, event);
	return vs_end_record(writer, ring, ring->at, &record);
}
