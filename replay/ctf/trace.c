#include "replay/ctf/trace.h"

#include "replay/ctf/inputs.h"

#include <string.h>
#include <sys/param.h>

#define POSTPONE_NS 1000
#define SLACK_NS ((int64_t)VS_MS)
#define LONGEST_RUN 256
#define EVENTS_PER_REPORT 16384
#define PROGRESS_OF_SAMPLE 0.1

/* With its key, so that sifting stays within the heap. */
struct turn {
	int64_t time;
	struct vs_input *input;
};

struct vs_trace {
	struct vs_pool pool;
	struct vs_catalog catalog;
	struct vs_clocks clocks;
	struct vs_inputs inputs;
	struct vs_event first;	    /* that vs_trace_first() gave last */
	VS_ARRAY(struct turn) heap; /* those with an event, earliest first */
	size_t sunk_to;		    /* where the latest sifting ended */
	bool top_was_read, is_rough;
	bool is_sample;
	void (*on_progress)(double part);
	double progress,
		progress_of_pass; /* the part of all work that is done before it, and in it */
	unsigned events, run;
};

/*
 * LTTng measures the offset to the time of day anew for each process, with an error each time.
 * Processes that share a clock get one offset, so their order is exact.
 */
static void find_clocks(struct vs_trace *trace)
{
	struct vs_map clocks = { 0 };
	int64_t start = INT64_MAX;

	VS_EACH(input, trace->inputs.all) {
		struct vs_stream_clock clock = input->facts.clock;
		const char *host = trace->catalog.parts.at[input->part].heartbeat.host;
		struct vs_key key = VS_KEY(clock.id, vs_digest(host, strlen(host)));

		input->clock = vs_map_get(&clocks, key)
				       ?: vs_add_clock(&trace->clocks, clock.epoch_offset);
		vs_map_put(&clocks, key, input->clock);
		start = MIN(start, input->event->time + input->clock->shift);
	}
	vs_map_clear(&clocks, NULL);
	VS_EACH(clock, trace->clocks.all)
		(*clock)->shift -= start;
}

static void stamp(struct vs_input *input)
{
	struct vs_event *event = input->event;

	input->own_time = vs_clock_time(input->clock, event->time);
	event->clock_shift = input->own_time - event->time;
	event->first_time = vs_clock_time(input->clock, event->first_time);
	event->time = input->time = MAX(input->own_time, input->time);
}

static bool earlier(struct turn a, struct turn b)
{
	return a.time != b.time ? a.time < b.time : a.input < b.input;
}

static void sift_down(struct vs_trace *trace, size_t at)
{
	struct turn *heap = trace->heap.at, sinking = heap[at];

	for (size_t child; (child = 2 * at + 1) < trace->heap.len; at = child) {
		child += child + 1 < trace->heap.len && earlier(heap[child + 1], heap[child]);
		if (!earlier(heap[child], sinking))
			break;
		heap[at] = heap[child];
	}
	heap[at] = sinking;
	trace->sunk_to = at;
}

/* The first event is at the time 0. */
static void start(struct vs_trace *trace)
{
	int64_t first = INT64_MAX;

	VS_EACH(input, trace->inputs.all)
		first = MIN(first, vs_clock_time(input->clock, input->event->time));
	VS_EACH(clock, trace->clocks.all)
		(*clock)->offset -= first;
	trace->heap.len = 0;
	trace->top_was_read = false;
	VS_EACH(input, trace->inputs.all) {
		input->time = 0;
		stamp(input);
		VS_PUSH(trace->heap, (struct turn){ input->time, input });
	}
	for (size_t i = trace->heap.len; i-- > 0;)
		sift_down(trace, i);
}

static int by_time(const void *a, const void *b)
{
	return VS_COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

/* The median of what `time_of` gives for the long inputs; or -1 if there are none. */
static int64_t typical(const struct vs_trace *trace, int64_t (*time_of)(const struct vs_input *))
{
	VS_LOCAL_ARRAY(int64_t, times);

	VS_EACH(input, trace->inputs.all)
		if (input->facts.late >= 0)
			VS_PUSH(times, time_of(input));
	VS_SORT(times, by_time);
	return times.len ? times.at[times.len / 2] : -1;
}

static int64_t early_time_of_day(const struct vs_input *input)
{
	return input->facts.early + input->facts.clock.epoch_offset;
}

static int64_t sample_span(const struct vs_input *input)
{
	return MAX(input->facts.late - input->facts.early, 0);
}

static int64_t late_time(const struct vs_input *input)
{
	return vs_clock_time(input->clock, input->facts.late);
}

static void start_first_pass(struct vs_trace *trace)
{
	int64_t from = typical(trace, early_time_of_day);

	trace->is_sample = from >= 0 && trace->inputs.all.len > 1;
	vs_inputs_start(
		&trace->inputs,
		(struct vs_pass){ trace->is_sample ? VS_PASS_SAMPLE : VS_PASS_WHOLE, from });
}

static const char *load(struct vs_trace *trace, char *const *paths, size_t count)
{
	struct vs_catalog *catalog = &trace->catalog;
	const char *problem = vs_catalog_read(catalog, paths, count);
	const bt_plugin *ctf;

	if (problem)
		return problem;
	ctf = vs_load_ctf();
	if (!ctf)
		return VS_NO_PLUGIN;
	trace->inputs.catalog = catalog;
	vs_inputs_open(&trace->inputs);
	start_first_pass(trace);
	bt_plugin_put_ref(ctf);
	if (!trace->inputs.all.len && catalog->damage.len)
		return vs_text(&trace->pool, "nothing in %s is readable: %s", *paths,
			       catalog->damage.at[0]);
	if (!trace->inputs.all.len)
		return vs_text(&trace->pool, "the trace %s holds no events%s", *paths,
			       catalog->live ? " yet" : "");
	find_clocks(trace);
	start(trace);
	if (trace->clocks.all.len > 1)
		trace->progress_of_pass = trace->is_sample ? PROGRESS_OF_SAMPLE : 0.5;
	else if (trace->is_sample)
		vs_trace_rewind(trace, true);
	else
		trace->progress_of_pass = 1;
	return NULL;
}

struct vs_trace *vs_trace_open(char *const *paths, size_t count, vs_recover_fn *recover,
			       uint64_t recent_bytes, struct vs_pool *pool, const char **problem)
{
	struct vs_trace *trace = VS_NEW(struct vs_trace);

	trace->catalog = (struct vs_catalog){ .pool = &trace->pool,
					      .recover = recover,
					      .recent_bytes = recent_bytes };
	*problem = load(trace, paths, count);
	if (!*problem)
		return trace;
	*problem = vs_text(pool, "%s", *problem);
	vs_trace_close(trace);
	return NULL;
}

void vs_trace_rewind(struct vs_trace *trace, bool is_last)
{
	trace->progress += trace->progress_of_pass;
	trace->progress_of_pass = (1 - trace->progress) / (is_last ? 1 : 2);
	trace->is_rough = trace->is_sample = false;
	vs_inputs_start(&trace->inputs, (struct vs_pass){ .kind = VS_PASS_WHOLE });
	start(trace);
}

int64_t vs_trace_sample_span(const struct vs_trace *trace)
{
	return trace->is_sample ? typical(trace, sample_span) : -1;
}

int64_t vs_trace_sampled_from(const struct vs_trace *trace)
{
	return typical(trace, late_time);
}

void vs_trace_close(struct vs_trace *trace)
{
	vs_inputs_close(&trace->inputs);
	vs_catalog_clear(&trace->catalog);
	vs_clocks_clear(&trace->clocks);
	free(trace->heap.at);
	vs_pool_clear(&trace->pool);
	free(trace);
}

const struct vs_catalog *vs_trace_catalog(const struct vs_trace *trace)
{
	return &trace->catalog;
}

struct vs_clocks *vs_trace_clocks(struct vs_trace *trace)
{
	return &trace->clocks;
}

size_t vs_trace_sources(const struct vs_trace *trace)
{
	return trace->inputs.sources.len;
}

const struct vs_event *vs_trace_first(struct vs_trace *trace, size_t source)
{
	const struct vs_input_source *own = &trace->inputs.sources.at[source];

	if (!own->input->is_host)
		return own->first;
	trace->first = *own->first;
	trace->first.source = source;
	trace->first.time = vs_clock_time(own->input->clock, own->first->time);
	return &trace->first;
}

size_t vs_trace_part(const struct vs_trace *trace, size_t source)
{
	return trace->inputs.sources.at[source].input->part;
}

struct vs_clock *vs_trace_clock(const struct vs_trace *trace, size_t source)
{
	return trace->inputs.sources.at[source].input->clock;
}

static void advance_top(struct vs_trace *trace)
{
	struct vs_input *top = trace->heap.at->input;

	vs_input_advance(&trace->inputs, top);
	if (top->event) {
		stamp(top);
		trace->sunk_to = 0;
		if (trace->is_rough && ++trace->run < LONGEST_RUN &&
		    top->time - trace->heap.at->time < SLACK_NS)
			return;
		trace->heap.at->time = top->time;
	} else {
		trace->heap.at[0] = trace->heap.at[--trace->heap.len];
	}
	trace->run = 0;
	sift_down(trace, 0);
}

void vs_trace_read_roughly(struct vs_trace *trace)
{
	trace->is_rough = true;
}

void vs_trace_on_progress(struct vs_trace *trace, void (*report)(double part))
{
	trace->on_progress = report;
}

static double part_read(const struct vs_inputs *inputs)
{
	return (double)inputs->packets_read /
	       (double)MAX(inputs->packets, inputs->packets_read + 1);
}

const struct vs_event *vs_trace_next(struct vs_trace *trace)
{
	if (trace->heap.len && trace->top_was_read)
		advance_top(trace);
	trace->top_was_read = true;
	if (!(++trace->events % EVENTS_PER_REPORT) && trace->on_progress)
		trace->on_progress(trace->progress +
				   trace->progress_of_pass * part_read(&trace->inputs));
	return trace->heap.len ? trace->heap.at->input->event : NULL;
}

const struct vs_event *vs_trace_risen(const struct vs_trace *trace, unsigned level)
{
	unsigned depth = 63 - (unsigned)__builtin_clzll(trace->sunk_to + 1);

	if (depth < level)
		return NULL;
	return trace->heap.at[((trace->sunk_to + 1) >> (depth - level)) - 1].input->event;
}

bool vs_trace_postpone(struct vs_trace *trace, int64_t most)
{
	struct turn *heap = trace->heap.at;
	struct vs_input *top = heap->input;
	int64_t later;

	if (trace->heap.len < 2)
		return false;
	later = heap[trace->heap.len > 2 && earlier(heap[2], heap[1]) ? 2 : 1].time + POSTPONE_NS;
	/* Two that wait for each other must get nearer to their limits. */
	if (later - top->own_time > most)
		return false;
	top->event->time = top->time = heap->time = later;
	trace->top_was_read = false;
	sift_down(trace, 0);
	return true;
}

int64_t vs_trace_delay(const struct vs_trace *trace)
{
	return trace->heap.at->input->time - trace->heap.at->input->own_time;
}

const char *vs_trace_damage(const struct vs_trace *trace, size_t index)
{
	return index < trace->catalog.damage.len ? trace->catalog.damage.at[index] : NULL;
}
