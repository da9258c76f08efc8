#include "replay/trace.h"

#include "replay/repair.h"
#include "replay/source.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#define POSTPONE_NS 1000

struct input {
	struct vs_source *source;
	const char *folder, *readable;
	struct vs_event *event;
	size_t number, part;
	struct vs_clock *clock;
	int64_t own_time; /* of the event, before it was postponed */
	int64_t time;	  /* of the latest event */
};

struct vs_trace {
	struct vs_pool pool;
	struct vs_catalog catalog;
	struct vs_clocks clocks;
	const bt_plugin *ctf;
	VS_ARRAY(struct input) inputs;
	VS_ARRAY(struct input *) heap; /* those with an event, earliest first */
	bool top_was_read;
	size_t damage_at_start;
};

static void note_damage(struct vs_trace *trace, const char *folder, const char *what)
{
	VS_PUSH(trace->catalog.damage, vs_text(&trace->pool, "%s%s", folder, what));
}

static const char *copy_aside(struct vs_trace *trace, const char *folder)
{
	const char *copy = vs_temporary_name(&trace->catalog);
	int error = copy ? vs_ctf_salvage(folder, copy) : -errno;

	if (!error)
		return copy;
	note_damage(trace, folder,
		    vs_text(&trace->pool, " needs a temporary copy, which failed: %s",
			    strerror(-error)));
	return NULL;
}

static void open_source(const struct vs_trace *trace, struct input *input)
{
	input->source = vs_source_open(trace->ctf, input->readable, trace->catalog.has_ring);
	input->event = input->source ? vs_source_next(input->source) : NULL;
}

/* NULL if its first event says that it is one of this run's processes. */
static const char *reason_to_refuse(const struct vs_trace *trace, const struct input *input)
{
	const struct vs_event *first = input->event;

	if (!first)
		return " cannot be decoded";
	if (first->id != VS_EV_process_start && first->id != VS_EV_record_start)
		return " lacks its beginning, and is left out";
	return vs_is_of_the_run(&trace->catalog, first->id == VS_EV_record_start
							 ? first->as.record_start.run
							 : first->as.process_start.run)
		       ? NULL
		       : " belongs to another run, and is left out";
}

static void add_input(struct vs_trace *trace, const struct vs_ctf_info *ctf)
{
	const struct vs_part_info *part = &trace->catalog.parts.at[ctf->part];
	struct input input = { .folder = ctf->folder,
			       .number = trace->inputs.len,
			       .part = ctf->part };
	const char *flaw =
		part->live ? "" : vs_ctf_flaw(&trace->pool, ctf->folder, part->pulse.ended);
	const char *refusal;
	bool is_empty;

	if (flaw && *flaw)
		note_damage(trace, ctf->folder, vs_text(&trace->pool, ": %s", flaw));
	input.readable = flaw ? copy_aside(trace, ctf->folder) : ctf->folder;
	if (!input.readable)
		return;
	open_source(trace, &input);
	refusal = reason_to_refuse(trace, &input);
	if (!refusal) {
		VS_PUSH(trace->inputs, input);
		return;
	}
	is_empty = input.source && !input.event && !vs_source_broke(input.source);
	if (!flaw && !is_empty)
		note_damage(trace, ctf->folder, refusal);
	if (input.source)
		vs_source_close(input.source);
}

/*
 * LTTng measures the offset to the time of day anew for each process, with an error each time.
 * Processes that share a clock get one offset, so their order is exact.
 */
static void find_clocks(struct vs_trace *trace)
{
	struct vs_map clocks = { 0 };
	int64_t start = INT64_MAX;

	VS_EACH(input, trace->inputs) {
		struct vs_source_clock clock = vs_source_clock(input->source);
		const char *host = trace->catalog.parts.at[input->part].pulse.host;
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

static void stamp(struct input *input)
{
	struct vs_event *event = input->event;

	input->own_time = vs_clock_time(input->clock, event->time);
	event->source = input->number;
	event->clock_shift = input->own_time - event->time;
	event->first_time = vs_clock_time(input->clock, event->first_time);
	event->time = input->time = MAX(input->own_time, input->time);
}

static bool earlier(const struct input *a, const struct input *b)
{
	return a->time != b->time ? a->time < b->time : a->number < b->number;
}

static void sift_down(struct vs_trace *trace, size_t at)
{
	struct input **heap = trace->heap.at;

	for (size_t child; (child = 2 * at + 1) < trace->heap.len; at = child) {
		struct input *parent = heap[at];

		if (child + 1 < trace->heap.len && earlier(heap[child + 1], heap[child]))
			child++;
		if (!earlier(heap[child], parent))
			break;
		heap[at] = heap[child];
		heap[child] = parent;
	}
}

/* The first event is at the time 0. */
static void start(struct vs_trace *trace)
{
	int64_t first = INT64_MAX;

	VS_EACH(input, trace->inputs)
		first = MIN(first, vs_clock_time(input->clock, input->event->time));
	VS_EACH(clock, trace->clocks.all)
		(*clock)->offset -= first;
	trace->heap.len = 0;
	trace->top_was_read = false;
	VS_EACH(input, trace->inputs) {
		input->time = 0;
		stamp(input);
		VS_PUSH(trace->heap, input);
	}
	for (size_t i = trace->heap.len; i-- > 0;)
		sift_down(trace, i);
}

static const char *load(struct vs_trace *trace, char *const *paths, size_t count)
{
	struct vs_catalog *catalog = &trace->catalog;
	const char *problem = vs_catalog_read(catalog, paths, count);

	if (problem)
		return problem;
	if (bt_plugin_find("ctf", BT_TRUE, BT_FALSE, BT_TRUE, BT_TRUE, BT_FALSE, &trace->ctf)) {
		bt_current_thread_clear_error();
		return "babeltrace2's ctf plug-in is not installed";
	}
	VS_EACH(folder, catalog->folders)
		add_input(trace, folder);
	if (!trace->inputs.len && catalog->damage.len)
		return vs_text(&trace->pool, "nothing in %s is readable: %s", *paths,
			       catalog->damage.at[0]);
	if (!trace->inputs.len)
		return vs_text(&trace->pool, "the trace %s holds no events%s", *paths,
			       catalog->live ? " yet" : "");
	trace->damage_at_start = catalog->damage.len;
	find_clocks(trace);
	start(trace);
	return NULL;
}

struct vs_trace *vs_trace_open(char *const *paths, size_t count, vs_recover_fn *recover,
			       struct vs_pool *pool, const char **problem)
{
	struct vs_trace *trace = VS_NEW(struct vs_trace);

	trace->catalog = (struct vs_catalog){ .pool = &trace->pool, .recover = recover };
	*problem = load(trace, paths, count);
	if (!*problem)
		return trace;
	*problem = vs_text(pool, "%s", *problem);
	vs_trace_close(trace);
	return NULL;
}

void vs_trace_rewind(struct vs_trace *trace)
{
	size_t kept = 0;

	trace->catalog.damage.len = trace->damage_at_start;
	VS_EACH(input, trace->inputs) {
		vs_source_close(input->source);
		open_source(trace, input);
		input->number = kept;
		if (input->event)
			trace->inputs.at[kept++] = *input;
		else
			note_damage(trace, input->folder, " changed while it was read");
		if (!input->event && input->source)
			vs_source_close(input->source);
	}
	trace->inputs.len = kept;
	start(trace);
}

void vs_trace_close(struct vs_trace *trace)
{
	VS_EACH(input, trace->inputs)
		vs_source_close(input->source);
	vs_catalog_clear(&trace->catalog);
	vs_clocks_clear(&trace->clocks);
	bt_plugin_put_ref(trace->ctf);
	free(trace->inputs.at);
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
	return trace->inputs.len;
}

const struct vs_event *vs_trace_first(const struct vs_trace *trace, size_t source)
{
	return trace->inputs.at[source].event;
}

size_t vs_trace_part(const struct vs_trace *trace, size_t source)
{
	return trace->inputs.at[source].part;
}

struct vs_clock *vs_trace_clock(const struct vs_trace *trace, size_t source)
{
	return trace->inputs.at[source].clock;
}

static void advance_top(struct vs_trace *trace)
{
	struct input *top = trace->heap.at[0];

	top->event = vs_source_next(top->source);
	if (top->event) {
		stamp(top);
	} else {
		if (vs_source_broke(top->source))
			note_damage(trace, top->folder, " ends in bytes that cannot be decoded");
		trace->heap.at[0] = trace->heap.at[--trace->heap.len];
	}
	sift_down(trace, 0);
}

const struct vs_event *vs_trace_next(struct vs_trace *trace)
{
	if (trace->heap.len && trace->top_was_read)
		advance_top(trace);
	trace->top_was_read = true;
	return trace->heap.len ? trace->heap.at[0]->event : NULL;
}

bool vs_trace_postpone(struct vs_trace *trace, int64_t most)
{
	struct input **heap = trace->heap.at, *top = heap[0], *next;

	if (trace->heap.len < 2)
		return false;
	next = heap[trace->heap.len > 2 && earlier(heap[2], heap[1]) ? 2 : 1];
	/* Two that wait for each other must get nearer to their limits. */
	if (next->time + POSTPONE_NS - top->own_time > most)
		return false;
	top->event->time = top->time = next->time + POSTPONE_NS;
	trace->top_was_read = false;
	sift_down(trace, 0);
	return true;
}

const char *vs_trace_damage(const struct vs_trace *trace, size_t index)
{
	return index < trace->catalog.damage.len ? trace->catalog.damage.at[index] : NULL;
}
