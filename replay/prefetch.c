#include "replay/prefetch.h"

#include "base/spares.h"

/* With more processes, what their events touch no longer fits the processor's caches. */
#define MANY_SOURCES 1024
/* Of each source. */
#define FOOTPRINTS 8
/* Taking a footprint costs time, and most stay true. A prime, so that no loop keeps step. */
#define RUNS_PER_RETAKE 31
/* A footprint is fetched at the first of these levels of the merge, and what it names at the
 * second.
 */
#define FAR_LEVEL 3
#define NEAR_LEVEL 1

struct source {
	uint16_t latest_id;
	bool is_fetched; /* for its next event */
};

/*
 * A run is the events of one source that come in a row. Its work is told from others by its first
 * event and the one before that.
 */
struct vs_prefetcher {
	const struct vs_trace *trace;
	struct source *sources;
	struct vs_footprint (*footprints)[FOOTPRINTS];
	const struct source *running;
	size_t runs;
	uint32_t works[VS_EVENT_IDS + 1][VS_EVENT_IDS + 1], work_count;
};

struct vs_prefetcher *vs_prefetcher_new(const struct vs_trace *trace)
{
	size_t count = vs_trace_sources(trace);
	struct vs_prefetcher *prefetcher;

	if (count < MANY_SOURCES)
		return NULL;
	vs_keep_spares();
	prefetcher = VS_NEW(struct vs_prefetcher);
	prefetcher->trace = trace;
	prefetcher->sources = vs_alloc(count, sizeof(*prefetcher->sources));
	prefetcher->footprints = vs_alloc_huge(count * sizeof(*prefetcher->footprints));
	return prefetcher;
}

void vs_prefetcher_free(struct vs_prefetcher *prefetcher)
{
	if (!prefetcher)
		return;
	vs_open_footprint = NULL;
	vs_free_spares();
	free(prefetcher->footprints);
	free(prefetcher->sources);
	free(prefetcher);
}

/* Those of a loop are first met one after another, so they get different footprints. */
static uint32_t work_of(struct vs_prefetcher *prefetcher, const struct vs_event *event)
{
	uint32_t *work =
		&prefetcher->works[prefetcher->sources[event->source].latest_id][event->id];

	if (!*work)
		*work = ++prefetcher->work_count;
	return *work;
}

static struct vs_footprint *footprint_for(struct vs_prefetcher *prefetcher,
					  const struct vs_event *event)
{
	return &prefetcher->footprints[event->source][work_of(prefetcher, event) % FOOTPRINTS];
}

static void fetch(struct vs_prefetcher *prefetcher, const struct vs_event *event)
{
	struct source *source = &prefetcher->sources[event->source];

	if (!source->is_fetched)
		vs_prefetch_footprint(footprint_for(prefetcher, event));
	source->is_fetched = true;
}

static void begin_run(struct vs_prefetcher *prefetcher, const struct vs_event *event)
{
	struct vs_footprint *footprint = footprint_for(prefetcher, event);
	uint32_t work = work_of(prefetcher, event);

	fetch(prefetcher, event);
	vs_open_footprint = NULL;
	if (footprint->work == work && ++prefetcher->runs % RUNS_PER_RETAKE)
		return;
	footprint->work = work;
	footprint->count = 0;
	vs_open_footprint = footprint;
}

void vs_prefetch_for(struct vs_prefetcher *prefetcher, const struct vs_event *event)
{
	const struct vs_event *far = vs_trace_risen(prefetcher->trace, FAR_LEVEL);
	const struct vs_event *near = vs_trace_risen(prefetcher->trace, NEAR_LEVEL);
	struct source *source = &prefetcher->sources[event->source];

	if (source != prefetcher->running)
		begin_run(prefetcher, event);
	prefetcher->running = source;
	*source = (struct source){ .latest_id = (uint16_t)event->id };
	if (far)
		vs_prefetch(footprint_for(prefetcher, far), sizeof(struct vs_footprint));
	if (near)
		fetch(prefetcher, near);
}
