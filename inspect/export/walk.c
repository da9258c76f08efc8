#include "inspect/export/walk.h"

#include "replay/layers/mpi/mpi.h"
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

/* Enters the calls that the model has the thread in, and the lane has not. */
static void enter_new(const struct walk *walk, struct vs_lane *lane, const struct vs_thread *thread)
{
	const struct vs_viewer *viewer = walk->viewer;

	if (is_new(&vs_mpi_thread(thread)->call.at, &lane->call)) {
		advance(lane, vs_mpi_thread(thread)->call.at.time);
		leave_all(walk, lane, VS_RETURN_UNSEEN);
		lane->call = (struct vs_stay){ vs_mpi_thread(thread)->call.at,
					       vs_mpi_function_name(
						       vs_mpi_thread(thread)->call.at.function),
					       true, lane->time };
		viewer->enter(viewer->data, lane, &lane->call);
	}
	if (is_new(&thread->blocked, &lane->blocked)) {
		advance(lane, thread->blocked.time);
		lane->blocked =
			(struct vs_stay){ thread->blocked, thread->blocked_in, false, lane->time };
		viewer->enter(viewer->data, lane, &lane->blocked);
	}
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

/* These only serve to give other events their source lines, times or objects. */
static bool is_bookkeeping(enum vs_event_id id)
{
	return id == VS_EV_stack || id == VS_EV_module || id == VS_EV_host_heard ||
	       id == VS_EV_restated;
}

static void follow_thread(struct walk *walk, struct vs_lane *lane, const struct vs_event *event)
{
	const struct vs_thread *thread = vs_thread_of(lane->process, lane->tid);
	uint32_t seq = event->first_seq ?: event->as.head.seq;
	bool leaves = lane->call.at.process && !vs_mpi_thread(thread)->call.at.process;
	bool enters = (vs_mpi_thread(thread)->call.at.process &&
		       vs_mpi_thread(thread)->call.at.seq == seq) ||
		      (thread->blocked.process && thread->blocked.seq == seq);

	if (lane->blocked.at.process &&
	    (!thread->blocked.process || is_new(&thread->blocked, &lane->blocked))) {
		advance(lane, event->time);
		leave(walk, lane, &lane->blocked, VS_RETURNED);
	}
	enter_new(walk, lane, thread);
	advance(lane, event->time);
	walk->viewer->event(walk->viewer->data, lane, event, enters || leaves);
	if (leaves)
		leave_all(walk, lane, VS_RETURNED);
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
	if (is_bookkeeping(event->id))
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
