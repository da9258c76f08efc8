#include "record/lttng/drain.h"

#include "record/lttng/retention.h"
#include "tracepoints/schema.h"

#include <sys/param.h>

/* The part of the bound after which the set-up of further objects counts as traffic. */
#define SETUP_SHARE 8

static void prepare_ring(void *data, struct vs_source *source)
{
	const struct vs_drain *drain = data;

	if (source->name.kind != VS_RETAINED_RING) {
		if (drain->tail_until)
			vs_skip_to_latest(&source->reader, vs_tail_size(drain));
	} else if (!drain->tail_until) {
		source->is_closed = drain->rings.merges; /* it is our own */
		if (!source->is_closed)
			vs_resume_retaining(source->image, source->reader.header);
	}
}

bool vs_open_drain(struct vs_drain *drain, const char *journal)
{
	drain->rings = (struct vs_rings){
		.folder = opendir(journal), .path = journal, .found = prepare_ring, .data = drain
	};
	return drain->rings.folder;
}

/*
 * A record that was stamped before the latest merge and finished after it gets the present time,
 * which is no less true. Readers order channels and files by time, so these never share one.
 */
static uint64_t fire(struct vs_drain *drain, const struct vs_source *source, enum vs_event_id id,
		     struct vs_head *event, bool is_setup, uint64_t ns)
{
	uint64_t now = atomic_load_explicit(drain->clock, memory_order_relaxed);

	ns = MAX(ns, now + (is_setup != drain->latest.was_setup || ns < now));
	atomic_store_explicit(drain->clock, ns, memory_order_relaxed);
	drain->latest.was_setup = is_setup;
	event->process = source->name.pid;
	event->setup_seq = is_setup ? ++drain->setup_seq ?: ++drain->setup_seq : 0;
	drain->provider->fire(id, event, id == VS_EV_mpi_done && source->reader.entry.ends_call);
	return ns;
}

static void fire_entry(struct vs_drain *drain, struct vs_source *source, bool is_setup, uint64_t ns)
{
	struct vs_entry *entry = &source->reader.entry;
	uint64_t fired_ns;

	if (entry->id == VS_EV_restated)
		entry->as.restated.first_ns =
			vs_time_of(&drain->calibration, entry->as.restated.first_ns);
	fired_ns = fire(drain, source, entry->id, &entry->as.head, is_setup, ns);
	if (fired_ns != ns && !drain->tail_until) {
		if (!source->was_late)
			source->reader.header->late_position = entry->record.position;
		source->reader.header->late_ns = fired_ns;
	}
	source->was_late = fired_ns != ns;
}

static struct vs_loss *loss_of(struct vs_state *state, uint32_t pid)
{
	struct vs_loss *loss = state->losses;

	while (loss < state->losses + VS_NAMED_LOSSES - 1 && loss->pid && loss->pid != pid)
		loss++;
	loss->pid = loss->pid ?: pid;
	return loss;
}

/* Of a gap that began before this drainer did, an unknown part is in the trace. */
static void count_loss(struct vs_drain *drain, uint32_t pid, int32_t events, uint64_t began_ns,
		       uint64_t ns)
{
	uint64_t from = MAX(drain->setup_from, drain->traffic_from);
	struct vs_loss *loss;

	if (events <= 0 || ns <= from)
		return;
	loss = loss_of(drain->state, pid);
	if (loss->latest_ns <= vs_dropped_until(drain->state))
		loss->events = 0;
	loss->events += began_ns < from ? 1 : (uint64_t)events;
	loss->is_inexact |= began_ns < from;
	loss->latest_ns = began_ns;
}

static void count_gap(struct vs_drain *drain, struct vs_source *source, uint64_t ns)
{
	const struct vs_entry *entry = &source->reader.entry;
	struct vs_source *numbers = source->numbers;

	count_loss(drain, source->name.pid, (int32_t)(entry->record.seq - numbers->seq - 1),
		   numbers->latest_ns ?: source->name.image, ns);
	numbers->seq = entry->record.seq + entry->ends_call;
	numbers->latest_ns = ns;
}

/* A writer overtakes the drainer only with newer traffic, for which the bound may have to drop it.
 */
static bool would_be_dropped(const struct vs_drain *drain, const struct vs_ring_reader *reader)
{
	const struct vs_state *state = drain->state;

	return state->ring
		       ? reader->size >= state->ring
		       : state->bound && state->fired_bytes + drain->skipped_bytes > state->bound;
}

static void note_skip(struct vs_drain *drain, struct vs_source *source, uint64_t ns)
{
	struct vs_ring_reader *reader = &source->reader;
	struct vs_ev_setup_lost lost = { .head.writer = source->name.writer,
					 .bytes = reader->overwritten + reader->damaged };

	if (source->name.kind == VS_TRAFFIC_RING && ns > drain->traffic_from) {
		drain->skipped_bytes += reader->overwritten;
		if (reader->overwritten && would_be_dropped(drain, reader))
			drain->state->skipped_ns = ns;
	} else if (source->name.kind == VS_SETUP_RING && ns > drain->setup_from) {
		loss_of(drain->state, source->name.pid)->setup_bytes += lost.bytes;
		fire(drain, source, VS_EV_setup_lost, &lost.head, true, ns);
	}
	/* Right behind a writer that goes on, it would be overtaken again at once. */
	source->overtaken_ns = reader->overwritten ? vs_now() : 0;
	reader->keeps_distance = reader->overwritten;
	reader->overwritten = reader->damaged = 0;
}

/* Returns the latest of them, or NULL. */
static struct vs_image *end_images(struct vs_drain *drain, uint32_t pid, uint64_t before,
				   uint64_t ns)
{
	struct vs_image *latest = NULL;

	for (struct vs_image *image = drain->rings.images; image; image = image->hh.next) {
		if (image->name.pid != pid || image->name.image >= before || image->ended_ns)
			continue;
		image->ended_ns = ns;
		if (!latest || image->name.image > latest->name.image)
			latest = image;
	}
	return latest;
}

/* No gap shows that a thread's last events are missing, or that it never had a ring. */
static void end_process(struct vs_drain *drain, const struct vs_ev_process_end *end, uint64_t ns)
{
	struct vs_image *image = end_images(drain, end->pid, end->ended_ns ?: ns, ns);
	uint32_t seen = 0;

	if (!image)
		return;
	image->has_failed = end->status;
	for (const struct vs_source *source = drain->rings.sources; source;
	     source = source->hh.next)
		seen += source->image == image ? source->seq : 0;
	count_loss(drain, end->pid, (int32_t)(end->events - seen), ns, ns);
}

/* Returns whether it belongs in the set-up channel. */
static bool follow_setup(struct vs_drain *drain, struct vs_source *source, uint64_t ns)
{
	const struct vs_entry *entry = &source->reader.entry;
	struct vs_state *state = drain->state;
	uint64_t share = state->ring * MAX(state->processes, 1) ?: state->bound / SETUP_SHARE;

	drain->saw_capture |= entry->id == VS_EV_capture;
	if (entry->id == VS_EV_process_end)
		end_process(drain, &entry->as.process_end, ns);
	if (entry->id == VS_EV_process_start)
		end_images(drain, source->name.pid, source->name.image, ns);
	if (!share)
		return vs_event_is_setup(entry->id);
	if (!state->churn_ns && vs_may_churn(entry->id) && ns > drain->setup_from) {
		state->setup_bytes += entry->record.size;
		if (state->setup_bytes > share)
			state->churn_ns = ns;
	}
	return vs_retain(source->image, entry, ns, state->churn_ns && ns >= state->churn_ns);
}

static bool is_in_the_trace(const struct vs_source *source, uint64_t ns, uint64_t from)
{
	const struct vs_ring_header *header = source->reader.header;

	return ns < from && (header->late_ns < from ||
			     source->reader.entry.record.position < header->late_position);
}

static void follow(struct vs_drain *drain, struct vs_source *source, uint64_t ns)
{
	bool is_setup;

	if (source->reader.overwritten || source->reader.damaged)
		note_skip(drain, source, ns);
	is_setup = source->name.kind != VS_TRAFFIC_RING && follow_setup(drain, source, ns);
	if (!is_in_the_trace(source, ns, is_setup ? drain->setup_from : drain->traffic_from))
		fire_entry(drain, source, is_setup, ns);
}

static void add_to_tail(struct vs_drain *drain, struct vs_source *source, uint64_t ns)
{
	enum vs_event_id id = source->reader.entry.id;
	uint64_t churn_ns = drain->state->churn_ns;

	source->is_closed = ns > drain->tail_until;
	if (!source->is_closed &&
	    (!vs_event_is_setup(id) || (vs_may_churn(id) && churn_ns && ns >= churn_ns)))
		fire_entry(drain, source, false, ns);
}

/* What has been retained may also still be in its ring. */
static bool repeats(struct vs_drain *drain, const struct vs_source *source)
{
	const struct vs_record *record = &source->reader.entry.record,
			       *last = &drain->latest.record;
	bool is_same = record->stamp == last->stamp && record->seq == last->seq &&
		       record->writer == last->writer && source->image == drain->latest.image;

	drain->latest.record = *record;
	drain->latest.image = source->image;
	return is_same;
}

/* Readers tell by their times which of a thread's events came first, so no two share one. */
static uint64_t time_of_entry(const struct vs_drain *drain, struct vs_source *source)
{
	uint64_t ns = vs_time_of(&drain->calibration, source->reader.entry.record.stamp);

	if (source->name.kind == VS_RETAINED_RING)
		return ns;
	source->numbers->taken_ns = MAX(ns, source->numbers->taken_ns + 1);
	return source->numbers->taken_ns;
}

/* Returns the size of its record. */
static size_t take(struct vs_drain *drain, struct vs_source *source)
{
	uint64_t ns = time_of_entry(drain, source);

	if (!drain->tail_until && source->name.kind != VS_RETAINED_RING)
		count_gap(drain, source, ns);
	if (source->name.kind == VS_TRAFFIC_RING || !repeats(drain, source))
		(drain->tail_until ? add_to_tail : follow)(drain, source, ns);
	return source->reader.entry.record.size;
}

/* A packet that the timer closes now ends after all its events. */
static void publish(struct vs_drain *drain, uint64_t bytes, uint64_t ns)
{
	uint64_t now = vs_now();

	*drain->clock = MAX(*drain->clock, ns);
	drain->state->drained_ns = *drain->clock;
	drain->state->fired_bytes += bytes;
	for (struct vs_source *source = drain->rings.sources; source; source = source->hh.next) {
		struct vs_ring_reader *reader = &source->reader;

		if (reader->header->drained != reader->position)
			reader->header->drained = reader->position;
		reader->keeps_distance =
			now - source->overtaken_ns < VS_SECOND && vs_backlog(source);
	}
}

bool vs_drain(struct vs_drain *drain, uint64_t until, uint64_t most)
{
	struct vs_source *source;
	uint64_t bytes = 0;

	vs_begin_merge(&drain->rings, until);
	while ((source = vs_earliest(&drain->rings)) && bytes < most) {
		bytes += take(drain, source);
		vs_take_entry(&drain->rings);
	}
	if (!drain->tail_until)
		publish(drain, bytes, source ? 0 : vs_time_of(&drain->calibration, until));
	return !source;
}
