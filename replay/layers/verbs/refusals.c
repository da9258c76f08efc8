#include "replay/layers/verbs/names.h"
#include "tracepoints/schema.h"

#include <errno.h>

/* Finding who uses an object takes a walk over all. */
#define MAX_USERS_SOUGHT 64

bool vs_is_overcome(const struct vs_refusal *refusal)
{
	return refusal->post.queue && refusal->post.queue->accepted != refusal->post.accepted;
}

bool vs_is_retried(const struct vs_refusal *refusal, int64_t time)
{
	return refusal->times > 2 && !vs_is_overcome(refusal) &&
	       time - refusal->latest < (refusal->latest - refusal->first) / 2;
}

static void repeat(struct vs_refusal *refusal, const struct vs_thread *thread,
		   const struct vs_mark *at)
{
	refusal->latest = at->time;
	if (!refusal->times++)
		refusal->first = at->time;
	refusal->thread = thread;
	refusal->work = thread->work;
}

void vs_refuse_post(struct vs_thread *thread, const struct vs_qp *qp,
		    const struct vs_refused_post *post, const struct vs_mark *at)
{
	const struct vs_queue *queue = post->queue;
	struct vs_refusal *refusal = vs_map_ensure(
		&vs_verbs(at->process)->refusals,
		VS_KEY(VS_EV_post_failed, post->event.queue, post->is_send), sizeof(*refusal));

	if (!refusal->times || refusal->post.accepted != queue->accepted ||
	    refusal->error != post->event.error) {
		*refusal = (struct vs_refusal){ .id = VS_EV_post_failed,
						.call = vs_verb_name(post->event.verb),
						.error = post->event.error,
						.at = *at,
						.qp = qp,
						.qp_state = qp ? qp->state : 0,
						.post = *post };
		refusal->post.accepted = queue->accepted;
		refusal->post.depth = queue->open.count;
		if (queue->open.list)
			refusal->post.oldest = *queue->open.list;
		VS_EACH_WQE(open, queue->open)
			refusal->post.signaled += open->signaled;
	}
	refusal->post.turned_away += post->event.count;
	repeat(refusal, thread, at);
}

#define VIA(name) vs_call_via(VS_EV_##name, as->name.via)

static struct vs_call_outcome outcome_of(const struct vs_event *event)
{
	const union vs_payload *as = &event->as;

	switch (event->id) {
	case VS_EV_device_open:
		return (struct vs_call_outcome){ VIA(device_open), as->device_open.error, 0 };
	case VS_EV_pd_alloc:
		return (struct vs_call_outcome){ "ibv_alloc_pd", as->pd_alloc.error, 0 };
	case VS_EV_mr_reg:
		return (struct vs_call_outcome){ vs_verb_name(as->mr_reg.verb), as->mr_reg.error,
						 0 };
	case VS_EV_mw_alloc:
		return (struct vs_call_outcome){ "ibv_alloc_mw", as->mw_alloc.error, 0 };
	case VS_EV_channel_create:
		return (struct vs_call_outcome){ "ibv_create_comp_channel",
						 as->channel_create.error, 0 };
	case VS_EV_cq_create:
		return (struct vs_call_outcome){ VIA(cq_create), as->cq_create.error, 0 };
	case VS_EV_cq_resize:
		return (struct vs_call_outcome){ "ibv_resize_cq", as->cq_resize.error,
						 as->cq_resize.cq };
	case VS_EV_srq_create:
		return (struct vs_call_outcome){ VIA(srq_create), as->srq_create.error, 0 };
	case VS_EV_qp_create:
		return (struct vs_call_outcome){ VIA(qp_create), as->qp_create.error, 0 };
	case VS_EV_ah_create:
		return (struct vs_call_outcome){ "ibv_create_ah", as->ah_create.error, 0 };
	case VS_EV_qp_modify:
		if (as->qp_modify.mask & IBV_QP_STATE &&
		    (as->qp_modify.state == IBV_QPS_ERR || as->qp_modify.state == IBV_QPS_RESET ||
		     as->qp_modify.state == IBV_QPS_SQD))
			break;
		return (struct vs_call_outcome){ VIA(qp_modify), as->qp_modify.error,
						 as->qp_modify.qp };
	case VS_EV_destroy:
		if (as->destroy.error && as->destroy.error != EBUSY)
			break;
		return (struct vs_call_outcome){ vs_verb_name(as->destroy.verb), as->destroy.error,
						 as->destroy.object };
	default:
		break;
	}
	return (struct vs_call_outcome){ 0 };
}

static void describe(struct vs_refusal *refusal, const struct vs_event *event)
{
	struct vs_verbs_process *verbs = vs_verbs(refusal->at.process);

	refusal->as = event->as;
	refusal->pinned = verbs->memory.pinned;
	refusal->regions = vs_map_count(&verbs->memory.live);
	if (event->id == VS_EV_destroy && vs_map_count(&verbs->refusals) <= MAX_USERS_SOUGHT)
		refusal->users = vs_users_of(refusal->at.process, event->as.destroy.object);
	if (event->id == VS_EV_ah_create)
		refusal->address = VS_ADDRESS_OF(&event->as.ah_create);
	if (event->id != VS_EV_qp_modify)
		return;
	refusal->address = VS_ADDRESS_OF(&event->as.qp_modify);
	refusal->qp = vs_map_get(&verbs->qps, VS_KEY(event->as.qp_modify.qp));
	refusal->qp_state = refusal->qp ? refusal->qp->state : 0;
}

void vs_note_set_up(struct vs_thread *thread, const struct vs_event *event,
		    const struct vs_mark *at)
{
	struct vs_call_outcome outcome = outcome_of(event);

	if (outcome.call)
		vs_note_outcome(thread, event, at, outcome);
}

/* A library that registers a range twice, with different rights, needs both. */
static bool is_other_half(const struct vs_refusal *refusal, const struct vs_event *event)
{
	const struct vs_ev_mr_reg *refused = &refusal->as.mr_reg, *granted = &event->as.mr_reg;

	return event->id == VS_EV_mr_reg && refusal->error == ENOMEM && refusal->at.is_nested &&
	       granted->length == refused->length && granted->access != refused->access;
}

void vs_note_outcome(struct vs_thread *thread, const struct vs_event *event,
		     const struct vs_mark *at, struct vs_call_outcome outcome)
{
	struct vs_verbs_process *verbs = vs_verbs(at->process);
	struct vs_key key = VS_KEY(event->id, outcome.subject);
	struct vs_refusal *refusal = vs_map_get(&verbs->refusals, key);

	if (!outcome.error) {
		if (refusal && !is_other_half(refusal, event))
			free(vs_map_take(&verbs->refusals, key));
		if (event->id == VS_EV_destroy)
			return;
		thread->work++;
		verbs->last_failure.at.process = NULL;
		return;
	}
	refusal = vs_map_ensure(&verbs->refusals, key, sizeof(*refusal));
	/* A QP that missed one transition fails all that follow. Other calls are tried in turn. */
	if (!refusal->times || event->id != VS_EV_qp_modify) {
		bool is_retry = event->id == VS_EV_mr_reg && refusal->error == outcome.error &&
				at->process->progress < refusal->first;

		*refusal = (struct vs_refusal){ .id = event->id,
						.call = outcome.call,
						.error = outcome.error,
						.at = *at,
						.first = refusal->first,
						.times = is_retry ? refusal->times : 0 };
		describe(refusal, event);
	}
	repeat(refusal, thread, at);
}
