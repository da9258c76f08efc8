#include "record/lttng/upkeep.h"

#include "base/memory_limit.h"
#include "record/lttng/retention.h"

#include <sys/param.h>

/* A job is busy from so many bytes of records a second on, and quiet below so many. */
#define BUSY_RATE (8 * VS_MIB)
#define QUIET_RATE (64 * VS_KIB)
#define SURVEY_NS (10 * VS_MS)
#define QUIET_NS (300 * VS_MS)
/* A busy job's events wait so long at most, so that its trace can be read. */
#define LONGEST_LAG_NS VS_SECOND
/* With --ring, the drainer rests so many times as long as it has worked. */
#define REST 49
/* By then LTTng has written a process's last events. */
#define WRITTEN_NS (2 * VS_SECOND)
#define STORE_NS (5 * VS_SECOND)
#define MEMORY_NS (250 * VS_MS)
/* Rings do not grow when less than this part of the job's memory limit is left. */
#define MEMORY_SHARE 8

static bool is_written(const struct vs_drain *drain, const struct vs_image *image)
{
	return image->ended_ns && drain->state->drained_ns >= image->ended_ns + WRITTEN_NS;
}

static bool needs_room(const struct vs_drain *drain)
{
	return drain->rings.bytes > drain->state->journal_budget / 2;
}

/* Only where processes come and go: so many as have lived at once stay for a tail. */
static void release_images(struct vs_drain *drain, bool failed_too)
{
	struct vs_image *image, *next;
	uint32_t ended = 0;

	HASH_ITER(hh, drain->rings.images, image, next)
		ended += image->is_trimmed;
	HASH_ITER(hh, drain->rings.images, image, next) {
		if (!needs_room(drain) || ended <= drain->state->processes)
			break;
		if (!image->is_trimmed || (image->has_failed && !failed_too))
			continue;
		vs_forget_retained(image);
		vs_release_image(&drain->rings, image);
		ended--;
	}
}

static void free_old_rings(struct vs_drain *drain)
{
	for (struct vs_image *image = drain->rings.images; image; image = image->hh.next)
		if (needs_room(drain) && !image->is_trimmed && is_written(drain, image))
			vs_trim_image(&drain->rings, image, vs_tail_size(drain));
	release_images(drain, false);
	release_images(drain, true);
}

static void set_allowance(struct vs_upkeep *upkeep, uint64_t now)
{
	const struct vs_rings *rings = &upkeep->drain->rings;
	struct vs_state *state = upkeep->drain->state;
	int live = -1; /* one is the recorder */
	uint64_t allowance;

	if (now >= upkeep->memory_due_ns) {
		struct vs_memory_limit memory = vs_read_memory_limit();

		upkeep->memory_is_short = memory.left < memory.limit / MEMORY_SHARE;
		upkeep->memory_due_ns = now + MEMORY_NS;
	}
	for (const struct vs_image *image = rings->images; image; image = image->hh.next)
		live += !image->ended_ns;
	live = MAX(MAX(live, state->ranks), 1);
	state->processes = MAX(state->processes, (uint32_t)live);
	allowance = upkeep->memory_is_short || rings->bytes >= state->journal_budget
			    ? 0
			    : state->journal_budget / (uint64_t)live;
	if (upkeep->settings->allowance != allowance)
		upkeep->settings->allowance = allowance;
}

static void store_retained(struct vs_upkeep *upkeep)
{
	const struct vs_rings *rings = &upkeep->drain->rings;

	for (struct vs_image *image = rings->images; image; image = image->hh.next)
		vs_store_retained(image, rings->path);
	upkeep->stored_ns = vs_now();
}

/* A trace is read when its job has gone quiet, or after a capture. */
static void ask_for_tail(struct vs_upkeep *upkeep, uint64_t now)
{
	struct vs_drain *drain = upkeep->drain;

	if (vs_job_is_writing(upkeep))
		upkeep->busy_ns = now;
	if (drain->state->deleted_ns > upkeep->tail_ns &&
	    (drain->saw_capture || now - upkeep->busy_ns >= QUIET_NS)) {
		upkeep->tail_ns = drain->state->deleted_ns;
		store_retained(upkeep);
		drain->state->tails_wanted++;
	}
	drain->saw_capture = false;
}

/* Returns how many bytes have been written to all rings. */
static uint64_t look_at_rings(struct vs_upkeep *upkeep)
{
	struct vs_drain *drain = upkeep->drain;
	/* Half of what a ring can surely grow to. */
	uint64_t slack = MIN(VS_LARGEST_RING, upkeep->settings->allowance / 2) / 2;
	uint64_t written = 0, tail = vs_retained_bytes();

	upkeep->traffic_is_urgent = upkeep->setup_is_urgent = false;
	for (const struct vs_source *source = drain->rings.sources; source;
	     source = source->hh.next) {
		const struct vs_ring_reader *reader = &source->reader;
		uint64_t backlog = vs_backlog(source), head = reader->header->head;

		written += head;
		tail += MIN(MIN(head, reader->size), vs_tail_size(drain));
		if (source->name.kind == VS_TRAFFIC_RING)
			upkeep->traffic_is_urgent |= backlog > MAX(slack, reader->size / 4) / 2;
		else
			upkeep->setup_is_urgent |= backlog > reader->size / 4;
	}
	drain->state->tail_bytes = tail;
	return written;
}

void vs_survey_rings(struct vs_upkeep *upkeep)
{
	uint64_t now = vs_now(), span = now - upkeep->surveyed_ns, written;

	if (span < SURVEY_NS)
		return;
	free_old_rings(upkeep->drain);
	/* With no record to be taken, a merge only finds the rings as they now are. */
	vs_begin_merge(&upkeep->drain->rings, 0);
	set_allowance(upkeep, now);
	written = look_at_rings(upkeep);
	upkeep->rate = (written - MIN(written, upkeep->written)) / (span / VS_MS) * 1000;
	upkeep->written = written;
	upkeep->surveyed_ns = now;
	ask_for_tail(upkeep, now);
	/* For whoever goes on, should all be killed. */
	if (now - upkeep->stored_ns >= STORE_NS)
		store_retained(upkeep);
}

bool vs_job_is_writing(const struct vs_upkeep *upkeep)
{
	return upkeep->rate > QUIET_RATE;
}

bool vs_should_hold_back(const struct vs_upkeep *upkeep)
{
	const struct vs_state *state = upkeep->drain->state;

	if (upkeep->settings->lossless || upkeep->rate < BUSY_RATE || upkeep->setup_is_urgent)
		return false;
	/* Where the rings hold all that the trace is to keep, they can as well keep it for now. */
	if (state->ring && upkeep->settings->allowance >= 4 * state->ring)
		return vs_now() < upkeep->resume_ns;
	return !upkeep->traffic_is_urgent && vs_now() < state->drained_ns + LONGEST_LAG_NS;
}

void vs_note_round(struct vs_upkeep *upkeep, uint64_t span)
{
	upkeep->resume_ns = vs_now() + MIN(REST * span, LONGEST_LAG_NS);
}

void vs_prepare_tail(struct vs_upkeep *upkeep)
{
	look_at_rings(upkeep);
	store_retained(upkeep);
}
