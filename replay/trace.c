#include "replay/trace.h"

#include "replay/catalog.h"
#include "replay/repair.h"
#include "replay/source.h"
#include "tracepoints/clock.h"
#include "tracepoints/layout.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* Buffers reach the disk once a second, each at its own moment. */
#define FLUSH_WAIT_US 1500000

struct input {
	struct vs_source *source;
	const char *folder;
	struct vs_event *event;
	size_t number;
	int64_t clock_shift;
};

struct vs_trace {
	struct vs_pool pool;
	const bt_plugin *ctf;
	char *scratch; /* holds repaired copies */
	VS_ARRAY(struct input) inputs;
	VS_ARRAY(struct input *) heap; /* those with an event, earliest first */
	bool top_was_read;
	int64_t live_until;
	VS_ARRAY(const char *) damage;
};

static void note_damage(struct vs_trace *trace, const char *folder, const char *what)
{
	VS_PUSH(trace->damage, vs_text(&trace->pool, "%s %s", folder, what));
}

static const char *copy_aside(struct vs_trace *trace, const char *folder)
{
	const char *copy;
	int error;

	if (!trace->scratch) {
		char *name = (char *)vs_text(&trace->pool, "%s/verbscope-XXXXXX",
					     getenv("TMPDIR") ?: "/tmp");

		trace->scratch = mkdtemp(name);
		if (!trace->scratch)
			return NULL;
	}
	copy = vs_text(&trace->pool, "%s/%zu", trace->scratch, trace->pool.strings.len);
	error = vs_ctf_copy_whole(folder, copy);
	errno = -error;
	return error ? NULL : copy;
}

static void add_input(struct vs_trace *trace, const char *folder, bool live)
{
	struct input input = { .folder = folder, .number = trace->inputs.len };
	bool whole = !live && vs_ctf_is_whole(folder);
	const char *readable = whole ? folder : copy_aside(trace, folder);

	if (!readable) {
		note_damage(trace, folder,
			    vs_text(&trace->pool, "needs a temporary copy, which failed: %s",
				    strerror(errno)));
		return;
	}
	input.source = vs_source_open(trace->ctf, readable);
	if (!input.source) {
		if (!live)
			note_damage(trace, folder, "cannot be decoded");
		return;
	}
	if (!whole && !live)
		note_damage(trace, folder, "is cut short or partly unreadable");
	input.event = vs_source_next(input.source);
	if (input.event) {
		VS_PUSH(trace->inputs, input);
		return;
	}
	if (vs_source_broke(input.source))
		note_damage(trace, folder, "cannot be decoded");
	vs_source_close(input.source);
}

static void stamp(struct input *input)
{
	input->event->source = input->number;
	input->event->clock_shift = input->clock_shift;
	input->event->time += input->clock_shift;
}

/*
 * LTTng measures the offset to the time of day anew for each process, with an error each time.
 * Processes that share a clock get one offset, so their order is exact. Returns the trace's start.
 */
static int64_t align_clocks(struct vs_trace *trace)
{
	struct vs_map clocks = { 0 };
	int64_t start = INT64_MAX;

	VS_EACH(input, trace->inputs) {
		struct vs_source_clock clock = vs_source_clock(input->source);
		const struct input *first = vs_map_get(&clocks, VS_KEY(clock.id));

		input->clock_shift = first ? first->clock_shift : clock.epoch_offset;
		vs_map_put(&clocks, VS_KEY(clock.id), input);
		if (input->event->time + input->clock_shift < start)
			start = input->event->time + input->clock_shift;
	}
	vs_map_clear(&clocks, NULL);
	VS_EACH(input, trace->inputs) {
		input->clock_shift -= start;
		stamp(input);
	}
	return start;
}

static bool earlier(const struct input *a, const struct input *b)
{
	return a->event->time != b->event->time ? a->event->time < b->event->time
						: a->number < b->number;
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

static const char *load(struct vs_trace *trace, const char *path, struct vs_catalog *catalog)
{
	int64_t opened = (int64_t)vs_read_clock(CLOCK_REALTIME), start;
	const char *problem = vs_catalog_read(catalog, path, &trace->pool);

	if (!problem && catalog->live) {
		usleep(FLUSH_WAIT_US);
		vs_catalog_clear(catalog);
		problem = vs_catalog_read(catalog, path, &trace->pool);
	}
	if (problem)
		return problem;
	if (bt_plugin_find("ctf", BT_TRUE, BT_FALSE, BT_TRUE, BT_TRUE, BT_FALSE, &trace->ctf)) {
		bt_current_thread_clear_error();
		return "babeltrace2's ctf plug-in is not installed";
	}
	VS_EACH(folder, catalog->unreadable)
		note_damage(trace, *folder, "cannot be read");
	VS_EACH(folder, catalog->folders)
		add_input(trace, *folder, catalog->live);
	if (!trace->inputs.len && trace->damage.len)
		return vs_text(&trace->pool, "nothing in %s is readable: %s", path,
			       trace->damage.at[0]);
	if (!trace->inputs.len)
		return vs_text(&trace->pool, "the trace %s holds no events%s", path,
			       catalog->live ? " yet" : "");
	start = align_clocks(trace);
	if (catalog->live)
		trace->live_until = opened > start ? opened - start : 0;
	VS_EACH(input, trace->inputs)
		VS_PUSH(trace->heap, input);
	for (size_t i = trace->heap.len; i-- > 0;)
		sift_down(trace, i);
	return NULL;
}

struct vs_trace *vs_trace_open(const char *path, struct vs_pool *pool, const char **problem)
{
	struct vs_trace *trace = VS_NEW(struct vs_trace);
	struct vs_catalog catalog = { 0 };

	trace->live_until = -1;
	*problem = load(trace, path, &catalog);
	vs_catalog_clear(&catalog);
	if (!*problem)
		return trace;
	*problem = vs_text(pool, "%s", *problem);
	vs_trace_close(trace);
	return NULL;
}

void vs_trace_close(struct vs_trace *trace)
{
	VS_EACH(input, trace->inputs)
		vs_source_close(input->source);
	if (trace->scratch)
		vs_remove_tree(trace->scratch);
	bt_plugin_put_ref(trace->ctf);
	free(trace->inputs.at);
	free(trace->heap.at);
	free(trace->damage.at);
	vs_pool_clear(&trace->pool);
	free(trace);
}

size_t vs_trace_sources(const struct vs_trace *trace)
{
	return trace->inputs.len;
}

const struct vs_event *vs_trace_first(const struct vs_trace *trace, size_t source)
{
	return trace->inputs.at[source].event;
}

static void advance_top(struct vs_trace *trace)
{
	struct input *top = trace->heap.at[0];

	top->event = vs_source_next(top->source);
	if (top->event) {
		stamp(top);
	} else {
		if (vs_source_broke(top->source))
			note_damage(trace, top->folder, "ends in bytes that cannot be decoded");
		trace->heap.at[0] = trace->heap.at[--trace->heap.len];
	}
	sift_down(trace, 0);
}

const struct vs_event *vs_trace_next(struct vs_trace *trace)
{
	const struct vs_event *event;

	if (trace->heap.len && trace->top_was_read)
		advance_top(trace);
	if (!trace->heap.len)
		return NULL;
	event = trace->heap.at[0]->event;
	trace->top_was_read = trace->live_until < 0 || event->time <= trace->live_until;
	return trace->top_was_read ? event : NULL;
}

int64_t vs_trace_live_until(const struct vs_trace *trace)
{
	return trace->live_until;
}

const char *vs_trace_damage(const struct vs_trace *trace, size_t index)
{
	return index < trace->damage.len ? trace->damage.at[index] : NULL;
}
