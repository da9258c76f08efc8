#include "replay/layers/mlx5/mlx5.h"
#include "replay/model/names.h"
#include "replay/model/processes.h"

/* It has nothing of its own. */
static void clear_job(struct vs_job *job)
{
}

static void clear_process(struct vs_process *process)
{
	vs_map_clear(&vs_mlx5(process)->readings, free);
	free(vs_mlx5(process)->dcts.at);
}

static size_t count_objects(const struct vs_process *process)
{
	return vs_mlx5(process)->dcts.len;
}

static uint32_t subject_of(const struct vs_event *event)
{
	switch (event->id) {
	case VS_EV_mlx5_direct:
		return event->as.mlx5_direct.object;
	case VS_EV_mlx5_queue:
		return event->as.mlx5_queue.qp;
	case VS_EV_mlx5_wqe:
		return event->as.mlx5_wqe.qp;
	case VS_EV_mlx5_error:
		return event->as.mlx5_error.qp;
	case VS_EV_mlx5_state:
		return event->as.mlx5_state.qp;
	default:
		return 0;
	}
}

static void apply(struct vs_thread *thread, const struct vs_event *event, struct vs_mark *at)
{
	uint32_t object = at->process->job->joined.object = subject_of(event);
	struct vs_qp *qp = vs_map_get(&vs_verbs(at->process)->qps, VS_KEY(object));

	vs_track_object(event, at);
	if (event->id == VS_EV_mlx5_direct)
		vs_drive_directly(at->process, object);
	else if (event->id == VS_EV_mlx5_dct)
		VS_PUSH(vs_mlx5(at->process)->dcts, event->as.mlx5_dct.dct);
	else if (qp && event->id == VS_EV_mlx5_queue)
		vs_read_queue(qp, &event->as.mlx5_queue, at);
	else if (qp && event->id == VS_EV_mlx5_wqe)
		vs_read_send(qp, &event->as.mlx5_wqe, at);
	else if (qp && event->id == VS_EV_mlx5_error)
		vs_read_error(qp, &event->as.mlx5_error, at);
	else if (qp && event->id == VS_EV_mlx5_state)
		vs_read_state(qp, &event->as.mlx5_state, at);
}

static bool is_report(enum vs_event_id id)
{
	return id >= VS_EV_mlx5_queue;
}

/* Libraries make DC objects only to learn whether the device has them. */
static bool may_use_dc(const struct vs_process *process)
{
	VS_EACH(dct, vs_mlx5(process)->dcts)
		if (vs_map_get(&vs_verbs(process)->objects, VS_KEY(*dct)))
			return true;
	return vs_mlx5(process)->has_sent_on_dc;
}

static bool drives_rings(const struct vs_process *process)
{
	VS_EACH_QP(qp, process)
		if (qp->posts_unseen && vs_last_connection(qp) && !qp->sends.accepted &&
		    vs_last_connection(qp)->has_attributes)
			return true;
	return vs_verbs(process)->has_sent_directly;
}

static bool cover(struct vs_coverage *coverage, const struct vs_job *job)
{
	struct vs_processes on_dc = { 0 }, unreadable = { 0 };
	bool is_used = false;

	VS_EACH(process, job->processes) {
		is_used |= drives_rings(*process);
		if (may_use_dc(*process))
			vs_processes_add(&on_dc, *process);
		if (vs_mlx5(*process)->has_unreadable_rings)
			vs_processes_add(&unreadable, *process);
	}
	if (is_used)
		VS_BLIND_SPOT(coverage, VS_TRAFFIC_UNSEEN,
			      "work requests that were written straight to mlx5 rings; those are "
			      "read only at an error, a capture and a QP's end");
	vs_cover_ranks(coverage, &on_dc,
		       "mlx5's DC transport is in use, whose initiators and DCTs are not paired");
	vs_cover_ranks(coverage, &unreadable,
		       "some mlx5 rings could not be read, as when they lie in a GPU's memory");
	return is_used;
}

const struct vs_layer vs_mlx5_layer = {
	.number = VS_LAYER_mlx5,
	.name = "mlx5",
	.title = "mlx5",
	.first_event = VS_EV_mlx5_direct,
	.last_event = VS_EV_mlx5_state,
	.job_size = 1,
	.process_size = sizeof(struct vs_mlx5_process),
	.clear_job = clear_job,
	.clear_process = clear_process,
	.count_objects = count_objects,
	.apply = apply,
	.is_report = is_report,
	.finish = vs_finish_readings,
	.describe = vs_mlx5_describe,
	.coverage = cover,
};
