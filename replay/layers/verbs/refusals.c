#include "replay/layers/verbs/verbs.h"

#include "tracepoints/schema.h"

bool vs_is_overcome(const struct vs_refusal *refusal)
{
	return refusal->post.queue && refusal->post.queue->accepted != refusal->post.accepted;
}

bool vs_is_retried(const struct vs_refusal *refusal, int64_t time)
{
	return refusal->times > 2 && !vs_is_overcome(refusal) &&
	       time - refusal->latest < (refusal->latest - refusal->at.time) / 2;
}

static void repeat(struct vs_refusal *refusal, const struct vs_thread *thread,
		   const struct vs_mark *at)
{
	refusal->latest = at->time;
	refusal->times++;
	refusal->thread = thread;
	refusal->work = thread->work;
}

void vs_refuse_post(struct vs_thread *thread, const struct vs_qp *qp,
		    const struct vs_refused_post *post, const struct vs_mark *at)
{
	const struct vs_queue *queue = post->queue;
	struct vs_refusal *refusal = vs_map_ensure(
		&at->process->verbs->refusals,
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

struct outcome {
	const char *call; /* NULL if the event is no set-up call */
	int error;
	uint32_t subject; /* tells apart the calls that do not make each other good */
};

/* The others fail for the peer's reasons, or in tearing down. */
static bool is_own_business(const struct vs_ev_cm_call *call)
{
	switch (call->function) {
	case VS_CM_connect:
		return !call->error || !vs_is_peers_answer(call->error);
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

static struct outcome outcome_of(const struct vs_event *event)
{
	const union vs_payload *as = &event->as;

	switch (event->id) {
	case VS_EV_device_open:
		return (struct outcome){ "ibv_open_device", as->device_open.error, 0 };
	case VS_EV_pd_alloc:
		return (struct outcome){ "ibv_alloc_pd", as->pd_alloc.error, 0 };
	case VS_EV_mr_reg:
		return (struct outcome){ vs_verb_name(as->mr_reg.verb), as->mr_reg.error, 0 };
	case VS_EV_mw_alloc:
		return (struct outcome){ "ibv_alloc_mw", as->mw_alloc.error, 0 };
	case VS_EV_channel_create:
		return (struct outcome){ "ibv_create_comp_channel", as->channel_create.error, 0 };
	case VS_EV_cq_create:
		return (struct outcome){ "ibv_create_cq", as->cq_create.error, 0 };
	case VS_EV_cq_resize:
		return (struct outcome){ "ibv_resize_cq", as->cq_resize.error, as->cq_resize.cq };
	case VS_EV_srq_create:
		return (struct outcome){ "ibv_create_srq", as->srq_create.error, 0 };
	case VS_EV_qp_create:
		return (struct outcome){ "ibv_create_qp", as->qp_create.error, 0 };
	case VS_EV_ah_create:
		return (struct outcome){ "ibv_create_ah", as->ah_create.error, 0 };
	case VS_EV_qp_modify:
		if (as->qp_modify.mask & IBV_QP_STATE &&
		    (as->qp_modify.state == IBV_QPS_ERR || as->qp_modify.state == IBV_QPS_RESET ||
		     as->qp_modify.state == IBV_QPS_SQD))
			break;
		return (struct outcome){ "ibv_modify_qp", as->qp_modify.error, as->qp_modify.qp };
	case VS_EV_cm_call:
		if (!as->cm_call.returned || !is_own_business(&as->cm_call))
			break;
		return (struct outcome){ vs_cm_function_name(as->cm_call.function),
					 as->cm_call.error, as->cm_call.function };
	default:
		break;
	}
	return (struct outcome){ 0 };
}

/* librdmacm passes on the failure of a verb, which says more. */
static bool repeats_a_verb(const struct vs_thread *thread, const struct vs_mark *at, int error)
{
	VS_EACH_VALUE(struct vs_refusal, refusal, at->process->verbs->refusals)
		if (refusal->id != VS_EV_cm_call && refusal->thread == thread &&
		    refusal->work == thread->work && refusal->error == error)
			return true;
	return false;
}

static void describe(struct vs_refusal *refusal, const struct vs_event *event)
{
	struct vs_verbs_process *verbs = refusal->at.process->verbs;

	refusal->as = event->as;
	refusal->pinned = verbs->memory.pinned;
	refusal->regions = vs_map_count(&verbs->memory.live);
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
	struct vs_verbs_process *verbs = at->process->verbs;
	struct outcome outcome = outcome_of(event);
	struct vs_key key = VS_KEY(event->id, outcome.subject);
	struct vs_refusal *refusal;

	if (!outcome.call)
		return;
	if (!outcome.error) {
		thread->work++;
		verbs->last_failure.at.process = NULL;
		free(vs_map_take(&verbs->refusals, key));
		return;
	}
	if (event->id == VS_EV_cm_call && repeats_a_verb(thread, at, outcome.error))
		return;
	refusal = vs_map_ensure(&verbs->refusals, key, sizeof(*refusal));
	/* A QP that missed one transition fails all that follow. Other calls are tried in turn. */
	if (!refusal->times || event->id != VS_EV_qp_modify) {
		*refusal = (struct vs_refusal){
			.id = event->id, .call = outcome.call, .error = outcome.error, .at = *at
		};
		describe(refusal, event);
	}
	repeat(refusal, thread, at);
}
