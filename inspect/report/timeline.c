/* The timeline's part of the page: as much of the lanes' tracks as there is room for. */
#include "inspect/report/items.h"
#include "inspect/report/track.h"
#include "tracepoints/schema.h"

#include <string.h>
#include <sys/param.h>

/* In the page's list of functions, NCCL's follow MPI's. */
#define NCCL_FUNCTIONS (VS_NCCL_GROUP_SIMULATE_END + 1)
/* Of a lane's JSON, besides its lists. */
#define LANE_BYTES 100
#define PERIOD_BYTES 44

/* Texts are listed once, and named by their place in that list. */
struct timeline {
	const struct vs_plan *plan;
	const struct vs_job *job;
	json_t *texts, *numbers; /* an array, and an object that is its index */
	int64_t room;		 /* bytes */
	uint64_t moments;	 /* that have yet to share it */
};

static void number_text(struct timeline *timeline, json_t *item, size_t at)
{
	json_t *text = json_array_get(item, at);
	json_t *number = json_object_get(timeline->numbers, json_string_value(text));

	if (!number) {
		number = json_integer((json_int_t)json_array_size(timeline->texts));
		json_object_set_new_nocheck(timeline->numbers, json_string_value(text), number);
		json_array_append(timeline->texts, text);
		timeline->room -= (int64_t)vs_size_in_page(text) + 1;
	}
	json_array_set(item, at, number);
}

/* False if that end has no lane. */
static bool place_end(const struct timeline *timeline, json_t *arrow, size_t at)
{
	json_t *end = json_array_get(arrow, at);
	int lane = vs_lane_of(timeline->plan, timeline->job->processes.at[json_integer_value(end)]);

	json_integer_set(end, lane);
	return lane != VS_NO_LANE;
}

static json_t *finish_item(struct timeline *timeline, struct vs_moment *moment)
{
	json_t *item, *arrow;

	vs_word_moment(moment);
	item = moment->item;
	moment->item = NULL;
	if (moment->until >= 0)
		json_integer_set(json_array_get(item, VS_UNTIL_AT), moment->until);
	if (moment->is_harmless)
		vs_excuse_item(item);
	for (size_t at = VS_NAME_AT; at <= VS_SITE_AT; at++)
		number_text(timeline, item, at);
	arrow = json_array_get(item, VS_ARROW_AT);
	if (arrow &&
	    !(place_end(timeline, arrow, VS_ARROW_FROM) && place_end(timeline, arrow, VS_ARROW_TO)))
		json_array_remove(item, VS_ARROW_AT);
	timeline->room -= (int64_t)vs_size_in_page(item) + 1;
	return item;
}

static json_t *period_json(int64_t from, int64_t to)
{
	return json_pack("[II]", from, to);
}

/* The lane is exact from the event before those that it keeps to the one after them. */
static json_t *exact_json(struct timeline *timeline, struct vs_moment *const *moments, size_t count)
{
	json_t *periods = json_array();

	for (size_t first = 0, i = 0; i < count; i++) {
		int64_t to = moments[i]->after < 0 ? timeline->plan->end : moments[i]->after;

		if (i + 1 < count && moments[i + 1]->number == moments[i]->number + 1)
			continue;
		json_array_append_new(periods, period_json(moments[first]->before, to));
		timeline->room -= PERIOD_BYTES;
		first = i + 1;
	}
	return periods;
}

/* Its share of the room goes to its latest events first. */
static void add_items(struct timeline *timeline, json_t *lane, const struct vs_moments *moments)
{
	int64_t left =
		timeline->room - (int64_t)((double)timeline->room * (double)moments->all.len /
					   (double)MAX(timeline->moments, 1));
	json_t *items = json_array();
	VS_LOCAL_ARRAY(json_t *, backwards);
	size_t first = moments->all.len;
	json_int_t kept = 0;

	for (; first && (timeline->room > left || !backwards.len); first--) {
		VS_PUSH(backwards, finish_item(timeline, moments->all.at[first - 1]));
		kept += moments->all.at[first - 1]->events;
	}
	while (backwards.len)
		json_array_append_new(items, backwards.at[--backwards.len]);
	timeline->moments -= moments->all.len;
	json_object_set_new(lane, "items", items);
	json_object_set_new(lane, "exact",
			    exact_json(timeline, moments->all.len ? moments->all.at + first : NULL,
				       moments->all.len - first));
	json_object_set_new(lane, "kept", json_integer(kept));
	if (kept == json_integer_value(json_object_get(lane, "events")))
		json_object_set_new(lane, "slices", json_null());
}

/* All but its items. `track` may be NULL. */
static json_t *lane_json(struct vs_track *track, unsigned shift)
{
	json_t *gaps = json_array();

	if (!track)
		return json_pack("{s:o, s:i}", "gaps", gaps, "events", 0);
	VS_EACH(gap, track->gaps)
		json_array_append_new(gaps, period_json(gap->from, gap->to));
	vs_widen_summary(&track->summary, shift);
	return json_pack("{s:o, s:I, s:o}", "gaps", gaps, "events", (json_int_t)track->seen,
			 "slices", vs_summary_json(&track->summary));
}

static json_t *queues_json(const struct vs_plan *plan)
{
	json_t *queues = json_array();

	VS_EACH(watched, plan->queues) {
		const struct vs_queue_tally *queue = watched->queue;
		json_t *object = json_pack("{s:s, s:i, s:I, s:I}", "name", watched->name, "lane",
					   watched->lane, "capacity", queue->capacity, "refused",
					   queue->refused);

		vs_add_depths_json(object, queue->history);
		json_array_append_new(queues, object);
	}
	return queues;
}

static json_t *functions_json(void)
{
	json_t *functions = json_array();

	for (unsigned i = 0; i < VS_MPI_FUNCTIONS; i++)
		json_array_append_new(functions, json_string(vs_mpi_info(i)->name));
	for (unsigned i = 0; i < NCCL_FUNCTIONS; i++)
		json_array_append_new(functions, json_string(vs_nccl_function_name(i)));
	return functions;
}

void vs_add_timeline(json_t *data, const struct vs_plan *plan, struct vs_tracks *tracks)
{
	struct timeline timeline = { plan, tracks->job, json_array(), .numbers = json_object() };
	struct vs_moments *moments = vs_choose_moments(tracks, plan);
	json_t *lanes = json_array();
	unsigned shift = 0;

	VS_EACH(lane, plan->lanes) {
		struct vs_track *track = vs_track_of_lane(tracks, lane);

		shift = MAX(shift, track ? track->summary.shift : 0);
	}
	for (size_t i = 0; i < plan->lanes.len; i++) {
		json_array_append_new(
			lanes, lane_json(vs_track_of_lane(tracks, &plan->lanes.at[i]), shift));
		timeline.moments += moments[i].all.len;
	}
	json_object_set_new(data, "timeline",
			    json_pack("{s:o, s:o, s:o, s:I, s:o}", "tracks", lanes, "texts",
				      timeline.texts, "functions", functions_json(), "slice",
				      (json_int_t)1 << shift, "queues", queues_json(plan)));
	timeline.room =
		VS_DATA_BYTES - (int64_t)(vs_size_in_page(data) + LANE_BYTES * plan->lanes.len);
	for (size_t i = 0; i < plan->lanes.len; i++) {
		add_items(&timeline, json_array_get(lanes, i), &moments[i]);
		free(moments[i].all.at);
	}
	json_decref(timeline.numbers);
	free(moments);
}
