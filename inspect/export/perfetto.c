/* What a Perfetto trace shows of each call and event. */
#include "inspect/export/flows.h"
#include "inspect/export/formats.h"
#include "inspect/timeline/events.h"
#include "inspect/timeline/locks.h"
#include "replay/layers/mpi/files.h"
#include "replay/layers/mpi/names.h"
#include "replay/layers/nccl/nccl.h"
#include "replay/layers/verbs/names.h"
#include "replay/model/describe.h"
#include "replay/model/processes.h"
#include "replay/model/waits.h"
#include "replay/symbols/sites.h"
#include "tracepoints/schema.h"

#include <string.h>
#include <sys/param.h>

struct perfetto {
	struct vs_job *job;
	struct vs_window window;
	struct vs_tracks tracks;
	struct vs_flows flows;
	struct vs_holds holds;
	struct vs_pool pool;
	const struct vs_event *event; /* that is being shown, or NULL */
	int64_t end;		      /* of what is shown */
	const char *result;	      /* of the MPI call that is about to be left */
};

static struct vs_place place_of(struct perfetto *p, struct vs_lane *lane)
{
	lane->own = lane->own ?: vs_thread_track(&p->tracks, lane->process, lane->tid);
	return (struct vs_place){ lane->own, lane->time };
}

static const char *call_details(struct vs_pool *pool, const struct vs_call *call)
{
	if (!call->ops.len)
		return NULL;
	if (call->ops.len > 1 && call->ops.at[0]->at.seq != call->at.seq)
		return vs_counted(pool, (int64_t)call->ops.len, "operation");
	return vs_op_details(pool, call->ops.at[0]);
}

static const char *stay_details(struct vs_pool *pool, const struct vs_thread *thread,
				const struct vs_stay *stay)
{
	const struct vs_nccl_thread *nccl = vs_nccl_thread(thread);

	if (stay->is_mpi)
		return call_details(pool, &vs_mpi_thread(thread)->call);
	if (stay->layer != &vs_nccl_layer || !nccl->ops.len)
		return NULL;
	return nccl->ops.at[0].at.seq == stay->at.seq
		       ? vs_nccl_op_text(pool, nccl->ops.at)
		       : vs_counted(pool, (int64_t)nccl->ops.len, "operation");
}

/* Calls on windows and files that are not collective have their details only in their event. */
static const char *own_details(struct perfetto *p, const struct vs_stay *stay)
{
	const struct vs_mark *at = &p->job->joined.at;

	return p->event && at->process == stay->at.process && at->seq == stay->at.seq &&
			       (p->event->id == VS_EV_mpi_access ||
				p->event->id == VS_EV_mpi_epoch || p->event->id == VS_EV_mpi_io)
		       ? vs_describe(&p->pool, p->job, p->event).text
		       : NULL;
}

static void enter(void *data, struct vs_lane *lane, const struct vs_stay *stay)
{
	struct perfetto *p = data;
	struct vs_site site = vs_site_of(&stay->at);
	const char *details =
		own_details(p, stay)
			?: stay_details(&p->pool, vs_thread_of(lane->process, lane->tid), stay);

	vs_begin_slice(
		&p->tracks, place_of(p, lane),
		(struct vs_label){ stay->layer->name, stay->name,
				   VS_ARGUMENTS({ "details", details }, { "site", site.line },
						{ "callers", site.callers }) });
	vs_pool_clear(&p->pool);
}

static void leave(void *data, struct vs_lane *lane, const struct vs_stay *stay, enum vs_leaving how)
{
	struct perfetto *p = data;
	const char *result = vs_leaving_text(how) ?: stay->is_mpi ? p->result : NULL;

	vs_end_slice(&p->tracks, place_of(p, lane),
		     (struct vs_label){ stay->layer->name, stay->name,
					VS_ARGUMENTS({ "result", result }) });
}

/* The connection manager counts as verbs, and what happens to memory as the process's. */
static const char *category_of(const struct vs_job *job, enum vs_event_id id)
{
	if (id >= VS_EV_protocol && id <= VS_EV_peer_link)
		return "protocol";
	if (id < VS_EV_device_open || !job->events_of[id].layer)
		return "process";
	return id <= VS_EV_cm_event ? "verbs" : job->events_of[id].layer->name;
}

static void add_point(struct perfetto *p, struct vs_place at, const struct vs_event *event)
{
	const struct vs_mark *mark = &p->job->joined.at;
	struct vs_description what = vs_describe(&p->pool, p->job, event);
	bool has_line = mark->site || !mark->in_call;

	/* A viewer colours and finds slices by their names. */
	if (event->id == VS_EV_completion && event->as.completion.status)
		what.call = vs_wc_status_name(event->as.completion.status);
	else if (vs_library_error(event))
		what.call = vs_text(&p->pool, "%s: %s", what.call, vs_library_error(event));
	else if (event->id == VS_EV_mpi_send || event->id == VS_EV_mpi_recv)
		what.call = event->id == VS_EV_mpi_send ? "send" : "receive";
	else if (event->id == VS_EV_mpi_io)
		what.call = vs_is_read(&event->as.mpi_io) ? "read" : "write";
	vs_add_slice(&p->tracks, at, 0,
		     (struct vs_label){
			     category_of(p->job, event->id), what.call,
			     VS_ARGUMENTS({ "details", what.text },
					  { "inside", !at.track->thread && mark->in_call
							      ? vs_call_name(&p->pool, mark)
							      : NULL },
					  { "site", has_line ? vs_site_of(mark).line : NULL }) });
	vs_pool_clear(&p->pool);
}

/* That of the QP, interface or library that it is about; NULL for the thread's. */
static const struct vs_track *own_track(struct perfetto *p, const struct vs_event *event)
{
	const struct vs_layer *layer = p->job->events_of[event->id].layer;

	if (vs_joined_qp(p->job))
		return vs_qp_track(&p->tracks, vs_joined_qp(p->job));
	if (vs_interface_of(p->job, event))
		return vs_interface_track(&p->tracks, vs_interface_of(p->job, event));
	return vs_library_of(layer) ? vs_library_track(&p->tracks, p->job->joined.at.process, layer)
				    : NULL;
}

static void show_event(void *data, struct vs_lane *lane, const struct vs_event *event, bool is_edge)
{
	struct perfetto *p = data;
	const struct vs_track *track = own_track(p, event);
	struct vs_place at = track ? (struct vs_place){ track, event->time } : place_of(p, lane);

	if (event->id == VS_EV_mpi_exit)
		p->result = event->as.mpi_exit.error   ? vs_mpi_error_name(event->as.mpi_exit.error)
			    : event->as.mpi_exit.empty ? "found nothing"
						       : NULL;
	/* A call of the connection manager has arguments that its slice does not show. */
	if (!is_edge || event->id == VS_EV_cm_call)
		add_point(p, at, event);
	vs_follow_flows(&p->flows, p->job, event, at);
}

static void show_gap(void *data, struct vs_lane *lane, int64_t since, uint64_t events)
{
	struct perfetto *p = data;

	vs_add_slice(
		&p->tracks, (struct vs_place){ place_of(p, lane).track, since }, lane->time - since,
		(struct vs_label){ "process", "events missing",
				   VS_ARGUMENTS({ "details", vs_counted(&p->pool, (int64_t)events,
									"event") }) });
	vs_pool_clear(&p->pool);
}

/* Polling leaves no call to draw, so this is where many a hang shows. */
static void show_waits(void *data, int64_t time)
{
	struct perfetto *p = data;
	struct vs_waits waits = { 0 };

	p->end = MAX(p->end, time);
	VS_EACH_RANK(process, p->job) {
		if (process->ending.time <= time || process->intact_since == VS_NEVER)
			continue;
		vs_find_waits(&waits, process, time);
		VS_EACH(wait, waits.all) {
			struct vs_mark mark = vs_wait_mark(wait);
			struct vs_place at = { vs_wait_track(&p->tracks, process,
							     (size_t)(wait - waits.all.at)),
					       MAX(wait->at.time, p->window.from) };

			vs_add_slice(&p->tracks, at, time - at.time,
				     (struct vs_label){
					     "wait", vs_wait_text(&p->pool, wait),
					     VS_ARGUMENTS({ "site", vs_site_of(&mark).line }) });
		}
		vs_pool_clear(&p->pool);
	}
	free(waits.all.at);
}

static void show_lock(void *data, const struct vs_hold *hold, int64_t time, bool is_released)
{
	struct perfetto *p = data;
	int64_t since = MAX(hold->since, p->window.from);

	if (time < since)
		return;
	vs_add_slice(
		&p->tracks,
		(struct vs_place){ vs_lock_track(&p->tracks, hold->at.process, hold->slot), since },
		time - since,
		(struct vs_label){
			"lock", vs_lock_text(&p->pool, hold->window, hold->target, hold->exclusive),
			VS_ARGUMENTS(
				{ "details", vs_comm_name(&p->pool, hold->window) },
				{ "site", vs_site_of(&hold->at).line },
				{ "result", is_released ? NULL : "not seen to be released" }) });
	vs_pool_clear(&p->pool);
}

static void note_event(void *data, const struct vs_event *event)
{
	struct perfetto *p = data;

	/* One from before the window is gone by the time that its call is entered. */
	p->event = event->time >= p->window.from ? event : NULL;
	p->end = MAX(p->end, event->time);
	vs_follow_holds(&p->holds, p->job, event);
}

static bool has_failed(void *data)
{
	return ((const struct perfetto *)data)->tracks.error;
}

const char *vs_write_perfetto(struct vs_reading *reading, struct vs_window window, int fd,
			      bool compress)
{
	struct perfetto p = { .job = reading->job, .window = window };
	int error;

	p.holds = (struct vs_holds){ .data = &p, .ended = show_lock };
	vs_open_tracks(&p.tracks, fd, compress);
	vs_open_flows(&p.flows, p.job, &p.tracks, window.from);
	vs_walk(reading, window,
		&(struct vs_viewer){ .data = &p,
				     .enter = enter,
				     .leave = leave,
				     .event = show_event,
				     .gap = show_gap,
				     .has_failed = has_failed,
				     .applied = note_event,
				     .judged = show_waits });
	vs_end_holds(&p.holds, MIN(p.end, window.to));
	vs_holds_clear(&p.holds);
	vs_close_flows(&p.flows);
	error = vs_close_tracks(&p.tracks);
	return error ? strerror(error) : NULL;
}
