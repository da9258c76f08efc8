#include "inspect/export/walk.h"

#include "inspect/timeline/events.h"
#include "replay/layers/mpi/mpi.h"
#include "replay/layers/nccl/nccl.h"
#include "replay/model/hosts.h"
#include "replay/model/processes.h"
#include "tracepoints/schema.h"

#include <sys/param.h>

struct walk {
	struct vs_job *job;
	struct vs_window window;
	const struct vs_viewer *viewer;
	struct vs_map lanes;
	bool has_begun, has_judged;
};

const char *vs_leaving_text(enum vs_leaving how)
{
	if (how == VS_RETURNED)
		return NULL;
	return how == VS_NEVER_RETURNED ? "never returned" : "its return is not shown";
}

static struct vs_lane *lane_of(struct walk *walk, struct vs_process *process, uint32_t tid)
{
	struct vs_lane *lane =
		vs_map_ensure(&walk->lanes, VS_KEY(process->number, tid), sizeof(*lane));

	if (!lane->process)
		*lane = (struct vs_lane){ .process = process,
					  .tid = tid,
					  .time = walk->window.from };
	return lane;
}

static void advance(struct vs_lane *lane, int64_t time)
{
	lane->time = MAX(lane->time, time);
}

static void leave(const struct walk *walk, struct vs_lane *lane, struct vs_stay *stay,
		  enum vs_leaving how)
{
	if (!stay->at.process)
		return;
	/* Perfetto sorts an end before a beginning of the same time. */
	advance(lane, stay->since + 1);
	walk->viewer->leave(walk->viewer->data, lane, stay, how);
	stay->at.process = NULL;
}

static void leave_all(const struct walk *walk, struct vs_lane *lane, enum vs_leaving how)
{
	leave(walk, lane, &lane->blocked, how);
	leave(walk, lane, &lane->nccl, how);
	leave(walk, lane, &lane->call, how);
}

static void end_lane(struct walk *walk, const struct vs_process *process, uint32_t tid,
		     int64_t time, enum vs_leaving how)
{
	struct vs_lane *lane = vs_map_get(&walk->lanes, VS_KEY(process->number, tid));

	if (!lane)
		return;
	advance(lane, time);
	leave_all(walk, lane, how);
}

static void end_lanes(struct walk *walk, struct vs_process *process, int64_t time,
		      enum vs_leaving how)
{
	VS_EACH_VALUE(struct vs_thread, thread, process->threads)
		end_lane(walk, process, thread->tid, time, how);
}

static bool is_new(const struct vs_mark *now, const struct vs_stay *stay)
{
	return now->process && (!stay->at.process || stay->at.seq != now->seq);
}

/* These three give the call that the model has the thread in. */
static struct vs_stay mpi_call(const struct vs_thread *thread)
{
	const struct vs_mark *call = &vs_mpi_thread(thread)->call.at;

	return (struct vs_stay){ *call, vs_mpi_function_name(call->function), &vs_mpi_layer, true,
				 0 };
}

static struct vs_stay nccl_call(const struct vs_thread *thread)
{
	const struct vs_nccl_thread *own = vs_nccl_thread(thread);

	return (struct vs_stay){ own->call, vs_nccl_function_name(own->function), &vs_nccl_layer,
				 false, 0 };
}

/* The thread's next event ends it. */
static struct vs_stay blocking_call(const struct vs_thread *thread)
{
	VS_EACH_LIBRARY(library) {
		const struct vs_messaging_thread *own = vs_messaging_thread(library, thread);

		if (own->awaited && !own->is_armed && own->seq == thread->latest.seq)
			return (struct vs_stay){ thread->latest, own->call, library->layer, false,
						 0 };
	}
	return (struct vs_stay){ thread->blocked, thread->blocked_in, &vs_verbs_layer, false, 0 };
}

static void enter(const struct walk *walk, struct vs_lane *lane, struct vs_stay *stay,
		  struct vs_stay now)
{
	if (!is_new(&now.at, stay))
		return;
	advance(lane, now.at.time);
	leave(walk, lane, &lane->blocked, VS_RETURN_UNSEEN);
	if (stay == &lane->call)
		leave_all(walk, lane, VS_RETURN_UNSEEN);
	leave(walk, lane, stay, VS_RETURN_UNSEEN);
	*stay = now;
	stay->since = lane->time;
	walk->viewer->enter(walk->viewer->data, lane, stay);
}

/* Enters the calls that the model has the thread in, and the lane has not. */
static void enter_new(const struct walk *walk, struct vs_lane *lane, const struct vs_thread *thread)
{
	enter(walk, lane, &lane->call, mpi_call(thread));
	enter(walk, lane, &lane->nccl, nccl_call(thread));
	enter(walk, lane, &lane->blocked, blocking_call(thread));
}

/* Calls that were entered before the window start with it. */
static void begin(struct walk *walk)
{
	VS_EACH(process, walk->job->processes) {
		if ((*process)->ending.time != VS_NEVER)
			continue;
		VS_EACH_VALUE(struct vs_thread, thread, (*process)->threads)
			enter_new(walk, lane_of(walk, *process, thread->tid), thread);
	}
	walk->has_begun = true;
}

static bool begins_at(struct vs_stay stay, uint32_t seq)
{
	return stay.at.process && stay.at.seq == seq;
}

static void follow_thread(struct walk *walk, struct vs_lane *lane, const struct vs_event *event)
{
	const struct vs_thread *thread = vs_thread_of(lane->process, lane->tid);
	struct vs_stay blocked = blocking_call(thread);
	uint32_t seq = event->first_seq ?: event->as.head.seq;
	bool leaves = lane->call.at.process && !mpi_call(thread).at.process;
	bool leaves_nccl = lane->nccl.at.process && !nccl_call(thread).at.process;
	bool wakes = lane->blocked.at.process && !begins_at(blocked, lane->blocked.at.seq);
	bool is_edge = leaves || leaves_nccl || begins_at(mpi_call(thread), seq) ||
		       begins_at(nccl_call(thread), seq) || begins_at(blocked, seq) ||
		       (wakes && vs_as_ucp_event(event->id) == VS_EV_ucp_wait &&
			event->as.ucp_wait.step == VS_WAIT_RETURNS);

	if (wakes) {
		advance(lane, event->time);
		leave(walk, lane, &lane->blocked, VS_RETURNED);
	}
	enter_new(walk, lane, thread);
	advance(lane, event->time);
	walk->viewer->event(walk->viewer->data, lane, event, is_edge);
	if (leaves) {
		leave_all(walk, lane, VS_RETURNED);
	} else if (leaves_nccl) {
		leave(walk, lane, &lane->blocked, VS_RETURNED);
		leave(walk, lane, &lane->nccl, VS_RETURNED);
	}
}

/* What the recorder says of a process's end is shown on that process. */
static void follow_recorder(struct walk *walk, struct vs_lane *lane, const struct vs_event *event)
{
	struct vs_process *ended =
		event->id == VS_EV_process_end
			? vs_process_by_pid(lane->process, event->as.process_end.pid)
			: NULL;
	int64_t time = ended ? MIN(ended->ending.time, event->time) : event->time;

	if (ended) {
		bool lost_tail = ended->intact_since == VS_NEVER;

		end_lanes(walk, ended, lost_tail ? ended->latest.time : time,
			  lost_tail ? VS_RETURN_UNSEEN : VS_NEVER_RETURNED);
		lane = lane_of(walk, ended, ended->pid);
	}
	advance(lane, time);
	walk->viewer->event(walk->viewer->data, lane, event, false);
}

static void step(struct walk *walk, const struct vs_event *event)
{
	const struct vs_viewer *viewer = walk->viewer;
	struct vs_process *process = walk->job->processes.at[event->source];
	int64_t before = process->latest.time;
	struct vs_lane *lane;

	vs_job_apply(walk->job, event);
	if (viewer->applied)
		viewer->applied(viewer->data, event);
	if (!walk->has_begun)
		return;
	lane = lane_of(walk, process, event->as.head.tid);
	if (event->lost || event->wrapped) {
		VS_EACH_VALUE(struct vs_thread, thread, process->threads)
			if (thread->writer == event->as.head.writer)
				end_lane(walk, process, thread->tid, before, VS_RETURN_UNSEEN);
		before = MAX(before, lane->time);
		advance(lane, event->time);
		viewer->gap(viewer->data, lane, before, (uint64_t)event->lost + event->wrapped);
	}
	if (vs_is_bookkeeping(walk->job, event))
		return;
	if (process->is_recorder)
		follow_recorder(walk, lane, event);
	else
		follow_thread(walk, lane, event);
}

static void judge(struct walk *walk, int64_t time)
{
	if (!walk->has_judged && walk->has_begun && walk->viewer->judged)
		walk->viewer->judged(walk->viewer->data, time);
	walk->has_judged = true;
}

/* A process that was replaced by exec, or whose host fell silent, did not wait until `end`. */
static void end_all(struct walk *walk, int64_t end, bool is_cut)
{
	VS_EACH(each, walk->job->processes) {
		struct vs_process *process = *each;

		if (process->intact_since == VS_NEVER ||
		    vs_process_by_pid(process, process->pid) != process)
			end_lanes(walk, process, process->latest.time, VS_RETURN_UNSEEN);
		else if (process->part && process->part->is_lost)
			end_lanes(walk, process, MIN(process->part->last_sign, end),
				  VS_RETURN_UNSEEN);
		else
			end_lanes(walk, process, end,
				  is_cut || walk->job->live ? VS_RETURN_UNSEEN : VS_NEVER_RETURNED);
	}
}

void vs_walk(struct vs_reading *reading, struct vs_window window, const struct vs_viewer *viewer)
{
	struct vs_job *job = reading->job;
	struct walk walk = { .job = job, .window = window, .viewer = viewer };
	const struct vs_event *event;
	int64_t end;

	while ((event = vs_read_event(reading)) && !viewer->has_failed(viewer->data)) {
		if (!walk.has_begun && event->time >= window.from)
			begin(&walk);
		if (event->time > window.to)
			break;
		step(&walk, event);
		if (job->ended_from_outside != VS_NEVER)
			judge(&walk, job->ended_from_outside);
	}
	end = MIN(event ? event->time : MAX(job->now, reading->live_until), window.to);
	judge(&walk, end);
	if (!event)
		vs_read_to_the_end(reading);
	end_all(&walk, end, event);
	vs_map_clear(&walk.lanes, free);
}
