#include "inspect/report/track.h"

#include "inspect/report/items.h"
#include "tracepoints/schema.h"

#include <sys/param.h>

#define MOST_PINNED 20000
#define LEAST_TAIL 4
#define FAILURES_PINNED 4
#define REACH 32
/* So many are put into words at once; and one in so many more, before names are forgotten. */
#define WORDED_AT_ONCE 10000
#define WORDED_SHARE 64
#define DEPTHS_IN_ALL 400000
#define LEAST_DEPTHS 8
#define MAX_GAPS 16

struct vs_open_call {
	uint32_t tid;
	bool is_nccl;
	struct vs_mark at;	  /* it has no process once the call is over */
	struct vs_moment *moment; /* of which it is a user; or NULL */
};

static struct vs_track *track_of(struct vs_tracks *tracks, const struct vs_process *process)
{
	struct vs_track **track;

	while (tracks->all.len <= process->number)
		VS_PUSH(tracks->all, NULL);
	track = &tracks->all.at[process->number];
	if (!*track) {
		*track = VS_NEW(struct vs_track);
		vs_summary_init(&(*track)->summary, tracks->job->processes.len);
	}
	VS_TOUCH(*track);
	VS_TOUCH(**track);
	return *track;
}

static void leave(struct vs_tracks *tracks, struct vs_moment *moment)
{
	moment = vs_leave_moment(moment);
	if (moment && tracks->spare)
		free(moment);
	else if (moment)
		tracks->spare = moment;
}

static void drop_oldest(struct vs_tracks *tracks, struct vs_track *track)
{
	struct vs_moment *moment = track->oldest;

	track->oldest = moment->next;
	track->held -= MAX(moment->events, 1);
	if (track->unnamed == moment)
		track->unnamed = moment->next;
	if (moment->is_pinned && tracks->pinned < MOST_PINNED) {
		tracks->pinned += MAX(moment->events, 1);
		VS_PUSH(track->pinned, moment);
		return;
	}
	moment->is_dropped = true;
	leave(tracks, moment);
}

static struct vs_moment *take_spare(struct vs_tracks *tracks)
{
	struct vs_moment *spare = tracks->spare;

	tracks->spare = NULL;
	return spare;
}

static void trim(struct vs_tracks *tracks, struct vs_track *track)
{
	while (tracks->events > VS_EVENTS_KEPT && track->held > tracks->tail &&
	       track->oldest != track->newest)
		drop_oldest(tracks, track);
}

static void append(struct vs_tracks *tracks, struct vs_track *track, struct vs_moment *moment,
		   int64_t time)
{
	moment->number = ++track->moments;
	moment->before = track->latest;
	moment->is_pinned = moment->number <= track->pins_until;
	if (track->newest) {
		track->newest->next = moment;
		track->newest->after = time;
	} else {
		track->oldest = moment;
	}
	track->newest = moment;
	track->unnamed = track->unnamed ?: moment;
	track->held++;
	trim(tracks, track);
}

/* Libraries try many things in MPI_Init, and those failures would use up the room. */
static void pin_failure(struct vs_track *track, const struct vs_mark *at)
{
	if (track->moments <= track->pins_until || track->failures == FAILURES_PINNED ||
	    (at->in_call && vs_mpi_info(at->function)->kind == VS_KIND_INIT))
		return;
	track->failures++;
	track->pins_until = track->moments + REACH;
	for (struct vs_moment *moment = track->oldest; moment; moment = moment->next)
		moment->is_pinned |= moment->number + REACH >= track->moments;
}

static struct vs_open_call *call_of(struct vs_track *track, uint32_t tid, bool is_nccl)
{
	if (!track->call || track->call->tid != tid || track->call->is_nccl != is_nccl) {
		track->call =
			vs_map_ensure(&track->calls, VS_KEY(tid, is_nccl), sizeof(*track->call));
		track->call->tid = tid;
		track->call->is_nccl = is_nccl;
	}
	VS_TOUCH(*track->call);
	return track->call;
}

static void forget_call(struct vs_tracks *tracks, struct vs_open_call *call)
{
	leave(tracks, call->moment);
	call->moment = NULL;
	call->at.process = NULL;
}

static void end_call(struct vs_tracks *tracks, struct vs_track *track, struct vs_open_call *open,
		     const struct vs_mark *call, const struct vs_event *event)
{
	unsigned function = open->is_nccl ? event->as.nccl_return.function : call->function;
	struct vs_moment *moment = open->moment;

	vs_sum_call(&track->summary,
		    (uint16_t)(open->is_nccl ? VS_MPI_FUNCTIONS + function : function),
		    (struct vs_period){ call->time, event->time });
	if (!moment || moment->is_dropped || open->at.seq != call->seq) {
		moment = vs_call_moment(take_spare(tracks), call,
					open->is_nccl ? vs_nccl_function_name(function) : NULL);
		append(tracks, track, moment, event->time);
	}
	moment->until = event->time;
	forget_call(tracks, open);
}

/* Returns whether the end of a call stands for the event. */
static bool follow_return(struct vs_tracks *tracks, struct vs_track *track,
			  const struct vs_event *event)
{
	const struct vs_mark *at = &tracks->job->joined.at;
	bool is_nccl = event->id == VS_EV_nccl_return;
	struct vs_open_call *open;

	if (!is_nccl && (event->id != VS_EV_mpi_exit || !at->in_call))
		return false;
	open = call_of(track, event->as.head.tid, is_nccl);
	if (is_nccl && !open->at.process)
		return false;
	end_call(tracks, track, open,
		 is_nccl ? &open->at : &vs_thread_of(at->process, event->as.head.tid)->last_call,
		 event);
	return is_nccl || !event->as.mpi_exit.error;
}

static struct vs_moment *keep_event(struct vs_tracks *tracks, struct vs_track *track,
				    const struct vs_event *event)
{
	struct vs_moment *moment = vs_event_moment(take_spare(tracks), tracks->job, event);
	bool is_nccl = vs_opens_a_nccl_call(event);
	struct vs_open_call *open;

	append(tracks, track, moment, event->time);
	if (tracks->events <= WORDED_AT_ONCE)
		vs_word_moment(moment);
	if (!is_nccl && !vs_opens_a_call(event))
		return moment;
	open = call_of(track, event->as.head.tid, is_nccl);
	forget_call(tracks, open);
	open->at = moment->joined.at;
	open->moment = moment;
	moment->users++;
	return moment;
}

static void add_event(struct vs_tracks *tracks, struct vs_track *track,
		      const struct vs_event *event)
{
	bool has_failed = vs_has_failed(event);
	struct vs_moment *moment = NULL;

	tracks->events++;
	tracks->end = MAX(tracks->end, event->time);
	track->seen++;
	if (vs_is_traffic(event))
		vs_sum_verb(&track->summary, event->time);
	if (!follow_return(tracks, track, event))
		moment = keep_event(tracks, track, event);
	track->held += track->newest->events++ > 0;
	track->latest = event->time;
	if (has_failed)
		pin_failure(track, &tracks->job->joined.at);
	if (has_failed || track->probes.open.len)
		vs_follow_probes(&track->probes, event, has_failed, moment);
}

static void note_gap(struct vs_tracks *tracks, struct vs_track *track, const struct vs_event *event)
{
	struct vs_period *last = track->gaps.len ? &track->gaps.at[track->gaps.len - 1] : NULL;

	if (last && (last->to >= track->latest || track->gaps.len == MAX_GAPS))
		last->to = event->time;
	else
		VS_PUSH(track->gaps, (struct vs_period){ track->latest, event->time });
	/* Its return may be among them. */
	forget_call(tracks, call_of(track, event->as.head.tid, true));
}

void vs_track_event(struct vs_tracks *tracks, const struct vs_event *event)
{
	struct vs_track *track = track_of(tracks, tracks->job->joined.at.process);

	if (event->lost || event->wrapped)
		note_gap(tracks, track, event);
	if (vs_is_shown(event))
		add_event(tracks, track, event);
	vs_follow_holds(&tracks->holds, tracks->job, event);
}

/* The memory that is used next has long left the cache, and can come while the model works. */
static void prefetch(const struct vs_track *track)
{
	if (!track->oldest || !track->oldest->next)
		return;
	vs_prefetch(track->oldest->next, sizeof(struct vs_moment) + VS_LEAST_ROOM);
	if (track->oldest->op)
		vs_prefetch(track->oldest->op, sizeof(struct vs_op));
}

void vs_expect_event(struct vs_tracks *tracks, const struct vs_event *event)
{
	struct vs_track *track =
		event->source < tracks->all.len ? tracks->all.at[event->source] : NULL;

	if (!track)
		return;
	prefetch(track);
	if (!vs_ends_a_name(event->id))
		return;
	for (; track->unnamed; track->unnamed = track->unnamed->next) {
		struct vs_moment *moment = track->unnamed;

		if (moment->type != VS_EVENT_MOMENT || moment->item ||
		    !vs_needs_a_name(moment->id) ||
		    tracks->worded > VS_EVENTS_KEPT + tracks->events / WORDED_SHARE)
			continue;
		vs_word_moment(moment);
		tracks->worded++;
	}
}

static void add_lock(void *data, const struct vs_hold *hold, int64_t time, bool is_released)
{
	struct vs_tracks *tracks = data;
	struct vs_moment *moment = vs_lock_moment(take_spare(tracks), hold);

	moment->until = time;
	moment->is_released = is_released;
	append(tracks, track_of(tracks, hold->at.process), moment, time);
}

static struct vs_depths *depths_of(struct vs_tracks *tracks, struct vs_queue_tally *queue)
{
	if (!queue->history) {
		queue->history = VS_NEW(struct vs_depths);
		VS_PUSH(tracks->depths, queue->history);
	}
	vs_touch(queue->history, sizeof(struct vs_depths));
	return queue->history;
}

static void on_depth(void *data, struct vs_queue_tally *queue, int64_t time, int64_t depth)
{
	struct vs_tracks *tracks = data;
	struct vs_depths *depths = depths_of(tracks, queue);
	size_t share = MAX(DEPTHS_IN_ALL / (uint32_t)tracks->depths.len, LEAST_DEPTHS);

	vs_add_depth(depths, time, depth,
		     tracks->events <= VS_EVENTS_KEPT ? VS_MOST_DEPTHS
						      : MIN(share, VS_MOST_DEPTHS));
}

static void on_refusal(void *data, struct vs_queue_tally *queue, int64_t time)
{
	vs_add_refusal(depths_of(data, queue), time);
}

/* The evidence may be on any rank, so together many keep more than a page holds. */
static uint64_t tail_for(size_t processes)
{
	static const struct {
		uint64_t in_all, each;
	} bounds[] = { { 60000, 60000 }, { 500000, 4096 }, { 1000000, 64 } };
	uint64_t tail = LEAST_TAIL;

	for (size_t i = 0; i < VS_COUNT(bounds); i++)
		tail = MAX(tail, MIN(bounds[i].in_all / processes, bounds[i].each));
	return tail;
}

struct vs_tracks *vs_tracks_new(struct vs_tally *tally)
{
	struct vs_tracks *tracks = VS_NEW(struct vs_tracks);

	tracks->job = tally->job;
	tracks->tail = tail_for(MAX(tally->job->processes.len, 1));
	tracks->holds = (struct vs_holds){ .data = tracks, .ended = add_lock };
	tally->on_depth = on_depth;
	tally->on_refusal = on_refusal;
	tally->data = tracks;
	return tracks;
}

int64_t vs_end_tracks(struct vs_tracks *tracks)
{
	tracks->end = MAX(MAX(tracks->end, tracks->job->now), 1);
	vs_end_holds(&tracks->holds, tracks->end);
	return tracks->end;
}

static void free_call(void *call)
{
	free(vs_leave_moment(((struct vs_open_call *)call)->moment));
	free(call);
}

static void free_track(struct vs_track *track)
{
	vs_map_clear(&track->calls, free_call);
	vs_probes_clear(&track->probes);
	VS_EACH(moment, track->pinned)
		free(vs_leave_moment(*moment));
	for (struct vs_moment *moment = track->oldest, *next; moment; moment = next) {
		next = moment->next;
		free(vs_leave_moment(moment));
	}
	free(track->pinned.at);
	free(track->gaps.at);
	free(track->summary.slices);
	free(track);
}

void vs_tracks_free(struct vs_tracks *tracks)
{
	VS_EACH(track, tracks->all)
		if (*track)
			free_track(*track);
	VS_EACH(depths, tracks->depths)
		vs_depths_free(*depths);
	vs_holds_clear(&tracks->holds);
	free(tracks->all.at);
	free(tracks->depths.at);
	free(tracks->spare);
	free(tracks);
}
