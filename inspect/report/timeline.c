/* The second reading: keeps the events that the plan asks for, and sums up all. */
#include "inspect/report/track.h"
#include "tracepoints/schema.h"

#define MAX_GAPS 16
#define MAX_REFUSALS 256
/* In the page's list of functions, NCCL's follow MPI's. */
#define NCCL_FUNCTIONS (VS_NCCL_GROUP_SIMULATE_END + 1)

/* How many more events an involved lane may keep before and after a focus on another. */
struct allowance {
	uint64_t before, after;
};

struct track {
	const struct vs_lane *lane;
	uint64_t seen, kept;
	uint32_t seq;	     /* of its latest event */
	int64_t latest;	     /* that event's time */
	int64_t latest_kept; /* or -1 */
	bool is_keeping;
	json_t *items;
	struct vs_map calls; /* in progress, by thread and by whether they are NCCL's */
	VS_ARRAY(struct vs_period) exact, gaps;
	struct vs_summary summary;
	struct allowance *allowances;
	struct vs_probes probes;
};

struct open_call {
	json_t *item; /* NULL if it was not kept */
	struct vs_mark at;
};

struct timeline {
	const struct vs_plan *plan;
	struct vs_job *job;
	struct vs_items items;
	struct track *tracks;
	VS_ARRAY(struct track *) by_process; /* NULL for one without a lane */
	struct vs_depths *depths;
	json_t *refusals; /* for each watched queue, when it first refused posts */
};

static struct track *track_of(struct timeline *timeline, const struct vs_process *process)
{
	while (timeline->by_process.len <= process->number) {
		int lane = vs_lane_of(timeline->plan,
				      timeline->job->processes.at[timeline->by_process.len]);

		VS_PUSH(timeline->by_process, lane == VS_NO_LANE ? NULL : &timeline->tracks[lane]);
	}
	return timeline->by_process.at[process->number];
}

static bool is_near(struct timeline *timeline, struct track *track, size_t index, int64_t time)
{
	const struct vs_focus *focus = &timeline->plan->foci.at[index];
	const struct track *owner = &timeline->tracks[focus->lane];
	int64_t reach = (int64_t)timeline->plan->reach, ahead = (int64_t)focus->seq - owner->seq;
	uint64_t *left = time < focus->time ? &track->allowances[index].before
					    : &track->allowances[index].after;

	if (owner == track)
		return ahead <= reach && ahead >= -reach;
	if (!*left || (time < focus->time && ahead > reach))
		return false;
	--*left;
	return true;
}

static bool is_wanted(struct timeline *timeline, struct track *track, int64_t time)
{
	bool wanted = track->seen + track->lane->tail > track->lane->events;

	for (size_t i = 0; track->allowances && i < timeline->plan->foci.len; i++)
		wanted |= is_near(timeline, track, i, time);
	return wanted;
}

static void note_gap(struct track *track, int64_t until)
{
	struct vs_period *last = track->gaps.len ? &track->gaps.at[track->gaps.len - 1] : NULL;

	if (last && (last->to >= track->latest || track->gaps.len == MAX_GAPS))
		last->to = until;
	else
		VS_PUSH(track->gaps, (struct vs_period){ track->latest, until });
}

/* The lane is exact from the event before those that it keeps to the one after them. */
static void set_keeping(struct timeline *timeline, struct track *track, bool keeps, int64_t time)
{
	if (keeps && !track->is_keeping)
		VS_PUSH(track->exact, (struct vs_period){ track->latest, timeline->plan->end });
	if (!keeps && track->is_keeping)
		track->exact.at[track->exact.len - 1].to = time;
	track->is_keeping = keeps;
	track->kept += keeps;
	track->latest_kept = keeps ? time : track->latest_kept;
}

static void end_call(struct timeline *timeline, struct track *track, struct open_call call,
		     const struct vs_event *event)
{
	bool is_nccl = event->id == VS_EV_nccl_return;
	unsigned function = is_nccl ? event->as.nccl_return.function : call.at.function;

	vs_sum_call(&track->summary, (uint16_t)(is_nccl ? VS_MPI_FUNCTIONS + function : function),
		    (struct vs_period){ call.at.time, event->time });
	if (!call.item && track->latest_kept >= call.at.time) {
		call.item = vs_call_json(&timeline->items, &call.at,
					 is_nccl ? vs_nccl_function_name(function) : NULL);
		json_array_append_new(track->items, call.item);
	}
	if (call.item)
		vs_end_call_item(call.item, event->time);
}

/* Returns whether the end of a call stands for the event. */
static bool follow_return(struct timeline *timeline, struct track *track,
			  const struct vs_event *event)
{
	const struct vs_mark *at = &timeline->job->joined.at;
	bool is_nccl = event->id == VS_EV_nccl_return;
	VS_FREED struct open_call *open = NULL;
	struct open_call call;

	if (!is_nccl && (event->id != VS_EV_mpi_exit || !at->in_call))
		return false;
	open = vs_map_take(&track->calls, VS_KEY(event->as.head.tid, is_nccl));
	if (is_nccl) {
		if (open)
			end_call(timeline, track, *open, event);
		return open;
	}
	call.at = vs_thread_of(at->process, event->as.head.tid)->last_call;
	call.item = open && open->at.seq == call.at.seq ? open->item : NULL;
	end_call(timeline, track, call, event);
	return !event->as.mpi_exit.error;
}

static void add_event(struct timeline *timeline, struct track *track, const struct vs_event *event)
{
	bool is_nccl = vs_opens_a_nccl_call(event);
	bool is_cited = vs_is_cited(timeline->plan, (int)(track - timeline->tracks), event->time);
	json_t *item = NULL;

	track->seen++;
	track->seq = event->as.head.seq;
	set_keeping(timeline, track, is_wanted(timeline, track, event->time) || is_cited,
		    event->time);
	track->latest = event->time;
	if (vs_is_traffic(event))
		vs_sum_verb(&track->summary, event->time);
	if (!follow_return(timeline, track, event) && track->is_keeping) {
		item = vs_item_json(&timeline->items, timeline->job, event);
		json_array_append_new(track->items, item);
	}
	vs_follow_probes(&track->probes, event, &timeline->job->joined.at, is_cited ? NULL : item);
	if (is_nccl || (item && vs_opens_a_call(event)))
		*(struct open_call *)vs_map_ensure(&track->calls,
						   VS_KEY(event->as.head.tid, is_nccl),
						   sizeof(struct open_call)) =
			(struct open_call){ item, timeline->job->joined.at };
}

static void on_depth(void *data, const struct vs_queue_tally *queue, int64_t time, int64_t depth)
{
	struct timeline *timeline = data;
	const struct vs_plan *plan = timeline->plan;
	const struct track *track = track_of(timeline, queue->process);

	for (size_t i = 0; track && i < plan->queues.len; i++) {
		const struct vs_watched_queue *watched = &plan->queues.at[i];

		if (watched->object == queue->object && watched->kind == queue->kind &&
		    track == &timeline->tracks[watched->lane])
			vs_add_depth(&timeline->depths[i], plan, time, depth,
				     watched->refused ||
					     (track->is_keeping &&
					      time >= track->exact.at[track->exact.len - 1].from));
	}
}

static void add_refusal(struct timeline *timeline, struct track *track,
			const struct vs_event *event)
{
	const struct vs_ev_post_failed *failed = &event->as.post_failed;
	bool sends = failed->verb != VS_VERB_POST_RECV && failed->verb != VS_VERB_POST_SRQ_RECV;

	for (size_t i = 0; i < timeline->plan->queues.len; i++) {
		const struct vs_watched_queue *watched = &timeline->plan->queues.at[i];
		json_t *times = json_array_get(timeline->refusals, i);

		if (watched->object == failed->queue && (watched->kind == VS_SEND_QUEUE) == sends &&
		    track == &timeline->tracks[watched->lane] &&
		    json_array_size(times) < MAX_REFUSALS)
			json_array_append_new(times, json_integer(event->time));
	}
}

/* A lock is kept if an event was while it was held. */
static void add_lock(void *data, const struct vs_hold *hold, int64_t time, bool is_released)
{
	struct timeline *timeline = data;
	struct track *track = track_of(timeline, hold->at.process);

	if (track && track->latest_kept >= hold->since)
		json_array_append_new(track->items,
				      vs_lock_json(&timeline->items, hold, time, is_released));
}

static void read_events(struct timeline *timeline, struct vs_reading *reading)
{
	struct vs_tally *tally = vs_tally_new(reading->job);
	struct vs_holds holds = { .data = timeline, .ended = add_lock };

	tally->on_depth = on_depth;
	tally->data = timeline;
	for (const struct vs_event *event;
	     (event = vs_read_event(reading)) && event->time <= timeline->plan->end;) {
		struct track *track;

		vs_job_apply(reading->job, event);
		if (!vs_tally_event(tally, event))
			continue;
		track = track_of(timeline, reading->job->joined.at.process);
		if (track && (event->lost || event->wrapped)) {
			note_gap(track, event->time);
			/* Its return may be among them. */
			free(vs_map_take(&track->calls, VS_KEY(event->as.head.tid, true)));
		}
		if (track && vs_is_shown(event) && track->seen < track->lane->events)
			add_event(timeline, track, event);
		if (track && event->id == VS_EV_post_failed)
			add_refusal(timeline, track, event);
		vs_follow_holds(&holds, reading->job, event);
	}
	vs_end_holds(&holds, timeline->plan->end);
	vs_holds_clear(&holds);
	vs_job_finish(reading->job, -1);
	vs_tally_finish(tally);
	vs_tally_free(tally);
}

static void start_track(struct track *track, const struct vs_plan *plan, const struct vs_lane *lane)
{
	*track = (struct track){ lane, .latest_kept = -1, .items = json_array() };
	vs_summary_init(&track->summary, plan);
	if (!lane->is_involved)
		return;
	track->allowances = vs_alloc(plan->foci.len, sizeof(*track->allowances));
	for (size_t i = 0; i < plan->foci.len; i++)
		track->allowances[i] = (struct allowance){ plan->reach, plan->reach };
}

static json_t *periods_json(const struct vs_period *periods, size_t count)
{
	json_t *list = json_array();

	for (size_t i = 0; i < count; i++)
		json_array_append_new(list, json_pack("[II]", periods[i].from, periods[i].to));
	return list;
}

/* Frees the track. */
static json_t *track_json(struct track *track)
{
	json_t *object =
		json_pack("{s:o, s:o, s:o, s:o?, s:I, s:I}", "items", track->items, "exact",
			  periods_json(track->exact.at, track->exact.len), "gaps",
			  periods_json(track->gaps.at, track->gaps.len), "slices",
			  track->kept < track->seen ? vs_summary_json(&track->summary) : NULL,
			  "events", (json_int_t)track->seen, "kept", (json_int_t)track->kept);

	vs_map_clear(&track->calls, free);
	free(track->exact.at);
	free(track->gaps.at);
	free(track->summary.slices);
	free(track->allowances);
	free(track->probes.open.at);
	return object;
}

json_t *vs_timeline_json(const struct vs_plan *plan, struct vs_reading *reading)
{
	struct timeline timeline = { plan,
				     reading->job,
				     { plan, json_array(), json_object(), 0 },
				     .tracks = vs_alloc(plan->lanes.len, sizeof(struct track)),
				     .depths = vs_alloc(plan->queues.len, sizeof(struct vs_depths)),
				     .refusals = json_array() };
	json_t *tracks = json_array(), *queues = json_array(), *functions = json_array();
	int64_t width = 1;

	for (size_t i = 0; i < plan->lanes.len; i++)
		start_track(&timeline.tracks[i], plan, &plan->lanes.at[i]);
	for (size_t i = 0; i < plan->queues.len; i++)
		json_array_append_new(timeline.refusals, json_array());
	read_events(&timeline, reading);
	for (size_t i = 0; i < plan->lanes.len; i++) {
		width = timeline.tracks[i].summary.width;
		json_array_append_new(tracks, track_json(&timeline.tracks[i]));
	}
	for (size_t i = 0; i < plan->queues.len; i++) {
		const struct vs_watched_queue *queue = &plan->queues.at[i];

		json_array_append_new(queues,
				      json_pack("{s:s, s:i, s:I, s:I, s:O, s:o}", "name",
						queue->name, "lane", queue->lane, "capacity",
						queue->capacity, "refused", queue->refused,
						"refusals", json_array_get(timeline.refusals, i),
						"points", vs_depths_json(&timeline.depths[i])));
		free(timeline.depths[i].all.at);
	}
	for (unsigned i = 0; i < VS_MPI_FUNCTIONS; i++)
		json_array_append_new(functions, json_string(vs_mpi_info(i)->name));
	for (unsigned i = 0; i < NCCL_FUNCTIONS; i++)
		json_array_append_new(functions, json_string(vs_nccl_function_name(i)));
	json_decref(timeline.items.numbers);
	json_decref(timeline.refusals);
	free(timeline.by_process.at);
	free(timeline.tracks);
	free(timeline.depths);
	return json_pack("{s:o, s:o, s:o, s:I, s:o}", "tracks", tracks, "texts",
			 timeline.items.texts, "functions", functions, "slice", width, "queues",
			 queues);
}
