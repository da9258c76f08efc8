#include "replay/layers/cm/cm.h"
#include "tracepoints/schema.h"

static void clear_job(struct vs_job *job)
{
	struct vs_cm *cm = vs_cm(job);

	VS_EACH(attempt, cm->attempts)
		free(*attempt);
	VS_EACH(listener, cm->listeners)
		free(*listener);
	free(cm->attempts.at);
	free(cm->listeners.at);
	vs_map_clear(&cm->unseen, NULL);
}

static void clear_process(struct vs_process *process)
{
	vs_map_clear(&vs_cm_of(process)->ids, free);
	free(vs_cm_of(process)->attempts.at);
}

static size_t count_objects(const struct vs_process *process)
{
	return vs_map_count(&vs_cm_of(process)->ids);
}

/* The others fail for the peer's reasons, or in tearing down. */
static bool is_own_business(const struct vs_ev_cm_call *call)
{
	switch (call->function) {
	case VS_CM_connect:
		return !call->error || !vs_is_peers_answer(call->error);
	case VS_CM_reject:
		return !call->error || call->private_data_len;
	case VS_CM_create_event_channel:
	case VS_CM_create_id:
	case VS_CM_bind_addr:
	case VS_CM_listen:
	case VS_CM_accept:
	case VS_CM_create_qp:
	case VS_CM_create_qp_ex:
		return true;
	default:
		return false;
	}
}

/* librdmacm passes on the failure of a verb, which says more. */
static bool repeats_a_verb(const struct vs_thread *thread, const struct vs_mark *at, int error)
{
	VS_EACH_VALUE(struct vs_refusal, refusal, vs_verbs(at->process)->refusals)
		if (refusal->id != VS_EV_cm_call && refusal->thread == thread &&
		    refusal->work == thread->work && refusal->error == error)
			return true;
	return false;
}

static void apply_call(struct vs_thread *thread, const struct vs_event *event,
		       const struct vs_mark *at)
{
	const struct vs_ev_cm_call *call = &event->as.cm_call;
	const char *name = vs_cm_function_name(call->function);

	if (!call->returned)
		vs_block(thread, name, call->id, event);
	else if (is_own_business(call) && !(call->error && repeats_a_verb(thread, at, call->error)))
		vs_note_outcome(thread, event, at,
				(struct vs_call_outcome){ name, call->error, call->function });
	vs_apply_cm_call(thread, call, at);
	at->process->job->joined.object = call->qp;
}

static void apply_event(struct vs_thread *thread, const struct vs_ev_cm_event *event,
			const struct vs_mark *at)
{
	vs_apply_cm_event(thread, event, at);
	if (event->status)
		vs_note_failure(at, "CM event", event->qp, "%s, status %d",
				vs_cm_event_name(event->type), event->status);
	if (event->type == RDMA_CM_EVENT_ESTABLISHED) {
		vs_verbs(at->process)->last_failure.at.process = NULL;
		at->process->progress = at->process->job->progress = at->time;
	}
	at->process->job->joined.object = event->qp;
}

static void apply(struct vs_thread *thread, const struct vs_event *event, struct vs_mark *at)
{
	if (event->id == VS_EV_cm_call)
		apply_call(thread, event, at);
	else
		apply_event(thread, &event->as.cm_event, at);
}

static void find_waits(struct vs_waits *waits, const struct vs_process *process, int64_t time)
{
	VS_EACH_VALUE(struct vs_thread, thread, process->threads)
		if (vs_is_blocked_in(thread, &vs_cm_layer))
			VS_PUSH(waits->all, (struct vs_wait){ .at = thread->blocked,
							      .layer = &vs_cm_layer,
							      .thread = thread,
							      .name = thread->blocked_in });
}

/* A request to connect may come from anywhere. */
static void find_needs(struct vs_needs *needs, const struct vs_wait *wait)
{
	VS_PUSH(needs->all, (struct vs_need){ .wait = wait,
					      .from = vs_any_supplier(needs, wait->at.process->job),
					      .any = true,
					      .loose = true });
}

static void list_links(const struct vs_job *job, vs_link_visitor *visit, void *data)
{
	VS_EACH(attempt, vs_cm(job)->attempts)
		if ((*attempt)->requested.process)
			visit(data, (*attempt)->dialed.process, (*attempt)->requested.process,
			      !(*attempt)->dialed.is_nested);
}

static bool cover(struct vs_coverage *coverage, const struct vs_job *job)
{
	VS_EACH(attempt, vs_cm(job)->attempts)
		if (!(*attempt)->is_resolving)
			return true;
	return false;
}

const struct vs_layer vs_cm_layer = {
	.number = VS_LAYER_cm,
	.name = "cm",
	.title = "the connection manager",
	.first_event = VS_EV_cm_call,
	.last_event = VS_EV_cm_event,
	.job_size = sizeof(struct vs_cm),
	.process_size = sizeof(struct vs_cm_process),
	.thread_size = sizeof(struct vs_cm_thread),
	.clear_job = clear_job,
	.clear_process = clear_process,
	.count_objects = count_objects,
	.apply = apply,
	.describe = vs_cm_describe,
	.waits = find_waits,
	.needs = find_needs,
	.links = list_links,
	.coverage = cover,
};
