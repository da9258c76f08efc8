/* Hands each event of verbs to the part of the model that it changes. */
#include "replay/layers/verbs/layer.h"
#include "tracepoints/schema.h"

#include <signal.h>
#include <stdio.h>

void vs_note_failure(const struct vs_mark *at, const char *call, uint32_t qp, const char *format,
		     ...)
{
	struct vs_trouble *trouble = &vs_verbs(at->process)->last_failure;
	va_list arguments;

	*trouble = (struct vs_trouble){ .at = *at, .call = call, .qp = qp };
	va_start(arguments, format);
	vsnprintf(trouble->text, sizeof(trouble->text), format, arguments);
	va_end(arguments);
}

void vs_note_error(struct vs_process *process)
{
	struct vs_verbs_process *verbs = vs_verbs(process);

	if (process->first_error.process)
		return;
	verbs->first_error = verbs->last_failure;
	process->first_error = verbs->first_error.at;
}

void vs_owe_ack(const struct vs_mark *at, struct vs_key key, const char *name)
{
	struct vs_unacked *unacked =
		vs_map_ensure(&vs_verbs(at->process)->unacked, key, sizeof(*unacked));

	*unacked = (struct vs_unacked){ unacked->count + 1, *at, name };
}

void vs_pay_acks(struct vs_verbs_process *verbs, struct vs_key key, uint64_t count)
{
	struct vs_unacked *unacked = vs_map_get(&verbs->unacked, key);

	if (unacked && unacked->count > count)
		unacked->count -= count;
	else
		free(vs_map_take(&verbs->unacked, key));
}

static void destroy(const struct vs_ev_destroy *event, const struct vs_mark *at)
{
	struct vs_verbs_process *verbs = vs_verbs(at->process);
	struct vs_qp *qp = vs_map_get(&verbs->qps, VS_KEY(event->object));
	struct vs_cq *cq = vs_map_get(&verbs->cqs, VS_KEY(event->object));

	if (event->error)
		return;
	if (qp)
		vs_close_qp(qp, VS_DESTROYED, at);
	if (cq) {
		cq->destroyed = true;
		cq->polling = (struct vs_polling){ 0 };
	}
	free(vs_map_take(&verbs->addresses, VS_KEY(event->object)));
	vs_deregister(event->object, at, vs_verb_name(event->verb));
}

static bool breaks_a_qp(unsigned type)
{
	return type == IBV_EVENT_QP_FATAL || type == IBV_EVENT_QP_REQ_ERR ||
	       type == IBV_EVENT_QP_ACCESS_ERR;
}

static void async_event(const struct vs_ev_async_event *event, const struct vs_mark *at)
{
	struct vs_verbs_process *verbs = vs_verbs(at->process);
	struct vs_qp *qp = vs_map_get(&verbs->qps, VS_KEY(event->object));
	struct vs_cq *cq = vs_map_get(&verbs->cqs, VS_KEY(event->object));
	bool is_last_wqe = event->type == IBV_EVENT_QP_LAST_WQE_REACHED;
	bool is_fatal = breaks_a_qp(event->type) || event->type == IBV_EVENT_CQ_ERR ||
			event->type == IBV_EVENT_DEVICE_FATAL || event->type == IBV_EVENT_SRQ_ERR ||
			event->type == IBV_EVENT_WQ_FATAL;

	if (event->object && event->via != VS_VIA_DEVX)
		vs_owe_ack(at, VS_UNACKED_KEY(event->object, true), vs_async_name(event->type));
	if (event->type == IBV_EVENT_PORT_ERR || event->type == IBV_EVENT_PORT_ACTIVE)
		vs_port_event(event, at);
	if (qp && (is_last_wqe || breaks_a_qp(event->type)))
		vs_break_qp(qp, at, "async event", vs_async_name(event->type));
	if (qp && event->type == IBV_EVENT_QP_FATAL)
		vs_note_fatal(qp);
	if (cq && event->type == IBV_EVENT_CQ_ERR && !cq->overrun.process)
		cq->overrun = *at;
	verbs->last_wqe_events += is_last_wqe;
	if (is_fatal || is_last_wqe || event->type == IBV_EVENT_PORT_ERR)
		vs_note_failure(at, "async event", event->object, "%s", vs_async_name(event->type));
	if (is_fatal)
		vs_note_error(at->process);
}

static void other_call(const struct vs_ev_verb_call *call, const struct vs_mark *at)
{
	struct vs_cq *cq = vs_map_get(&vs_verbs(at->process)->cqs, VS_KEY(call->object));

	if (call->verb == VS_VERB_FORK_INIT && !call->error)
		vs_verbs(at->process)->memory.fork_init = *at;
	if (call->verb != VS_VERB_POLL_CQ || !cq || cq->poll_failed.process)
		return;
	cq->poll_failed = *at;
	vs_note_failure(at, "ibv_poll_cq", 0, "failed");
}

static void found_state(const struct vs_ev_qp_state *found, const struct vs_mark *at)
{
	struct vs_qp *qp = vs_map_get(&vs_verbs(at->process)->qps, VS_KEY(found->qp));

	if (qp)
		vs_find_qp_in(qp, found->state, at);
}

void vs_drive_directly(struct vs_process *process, uint32_t object)
{
	struct vs_verbs_process *verbs = vs_verbs(process);
	struct vs_qp *qp = vs_map_get(&verbs->qps, VS_KEY(object));
	struct vs_cq *cq = vs_map_get(&verbs->cqs, VS_KEY(object));
	struct vs_srq *srq = vs_map_get(&verbs->srqs, VS_KEY(object));

	if (qp)
		qp->posts_unseen = qp->receives.is_direct = true;
	if (cq)
		cq->is_direct = true;
	if (srq)
		srq->queue.is_direct = true;
}

/* These return the QP that the event is about, or another object's number, or 0. */
static uint32_t apply_traffic(struct vs_thread *thread, const struct vs_event *event,
			      const struct vs_mark *at)
{
	const union vs_payload *as = &event->as;

	switch (event->id) {
	case VS_EV_post_send:
		thread->work++;
		vs_post_send(thread, &as->post_send, at);
		return as->post_send.qp;
	case VS_EV_post_recv:
		thread->work++;
		vs_post_receive(&as->post_recv, at);
		return as->post_recv.queue;
	case VS_EV_post_failed:
		vs_take_back_posts(thread, &as->post_failed, at);
		return as->post_failed.queue;
	case VS_EV_mw_bind:
		vs_bind_window(&as->mw_bind, at);
		return as->mw_bind.qp;
	case VS_EV_completion:
		vs_complete_wqe(&as->completion, at);
		return at->process->job->joined.object;
	case VS_EV_cq_polling:
		vs_report_cq_polling(event, at);
		return 0;
	case VS_EV_cq_arm:
		vs_arm_cq(&as->cq_arm, at);
		return 0;
	case VS_EV_cq_event:
		vs_take_cq_event(&as->cq_event, at);
		return 0;
	case VS_EV_cq_ack:
		vs_pay_acks(vs_verbs(at->process), VS_UNACKED_KEY(as->cq_ack.cq, false),
			    as->cq_ack.count);
		return 0;
	case VS_EV_verb_wait:
		/* A thread that waits for asynchronous events waits for nothing to go wrong. */
		if (as->verb_wait.verb != VS_VERB_GET_ASYNC_EVENT)
			vs_block(thread, vs_verb_name(as->verb_wait.verb), as->verb_wait.object,
				 event);
		return as->verb_wait.object;
	default:
		return 0;
	}
}

static uint32_t apply_news(struct vs_thread *thread, const struct vs_event *event,
			   const struct vs_mark *at)
{
	struct vs_memory *memory = &vs_verbs(at->process)->memory;
	const union vs_payload *as = &event->as;

	switch (event->id) {
	case VS_EV_async_event:
		async_event(&as->async_event, at);
		return as->async_event.object;
	case VS_EV_async_ack:
		vs_pay_acks(vs_verbs(at->process), VS_UNACKED_KEY(as->async_ack.object, true), 1);
		return as->async_ack.object;
	case VS_EV_qp_state:
		found_state(&as->qp_state, at);
		return as->qp_state.qp;
	case VS_EV_verb_call:
		other_call(&as->verb_call, at);
		return 0;
	case VS_EV_unmap:
		vs_unmap(&as->unmap, at);
		return 0;
	case VS_EV_fork:
		if (memory->pinned && !memory->child_crash.process) {
			memory->fork = *at;
			memory->fork_safety = as->fork.safety;
			memory->used_after_fork.process = NULL;
		}
		return 0;
	case VS_EV_child_killed:
		if (memory->fork.process && !memory->child_crash.process &&
		    (as->child_killed.signal == SIGSEGV || as->child_killed.signal == SIGBUS))
			memory->child_crash = *at;
		return 0;
	default:
		return apply_traffic(thread, event, at);
	}
}

static uint32_t apply_set_up(struct vs_thread *thread, const struct vs_event *event,
			     const struct vs_mark *at)
{
	struct vs_verbs_process *verbs = vs_verbs(at->process);
	const union vs_payload *as = &event->as;
	struct vs_srq *srq;

	switch (event->id) {
	case VS_EV_device_open:
		vs_open_device(&as->device_open, at);
		return 0;
	case VS_EV_port:
		vs_set_port(&as->port, at);
		return 0;
	case VS_EV_gid:
		vs_add_gid(&as->gid, at);
		return 0;
	case VS_EV_pd_alloc:
		vs_alloc_pd(&as->pd_alloc, at);
		return 0;
	case VS_EV_mr_reg:
		if (event->first_seq && vs_map_get(&verbs->memory.live, VS_KEY(as->mr_reg.mr)))
			return 0;
		verbs->memory.forgot |= !as->head.setup_seq && at->process->wrapped;
		vs_register(&as->mr_reg, at);
		return 0;
	case VS_EV_mw_alloc:
		vs_alloc_window(&as->mw_alloc, at);
		return 0;
	case VS_EV_cq_create:
		vs_create_cq(&as->cq_create, at);
		return 0;
	case VS_EV_cq_resize:
		vs_resize_cq(&as->cq_resize, at);
		return 0;
	case VS_EV_srq_create:
		vs_create_srq(&as->srq_create, at);
		return 0;
	case VS_EV_srq_modify:
		srq = vs_map_get(&verbs->srqs, VS_KEY(as->srq_modify.srq));
		if (srq && !as->srq_modify.error && as->srq_modify.mask & IBV_SRQ_MAX_WR)
			srq->queue.asked = srq->queue.size = as->srq_modify.max_wr;
		return 0;
	case VS_EV_qp_create:
		vs_create_qp(&as->qp_create, at);
		return as->qp_create.qp;
	case VS_EV_qp_modify:
		vs_modify_qp(&as->qp_modify, at);
		return as->qp_modify.qp;
	case VS_EV_ah_create:
		*(struct vs_address *)vs_map_ensure(&verbs->addresses, VS_KEY(as->ah_create.ah),
						    sizeof(struct vs_address)) =
			VS_ADDRESS_OF(&as->ah_create);
		return 0;
	case VS_EV_destroy:
		destroy(&as->destroy, at);
		return as->destroy.object;
	default:
		return apply_news(thread, event, at);
	}
}

void vs_verbs_apply(struct vs_thread *thread, const struct vs_event *event, struct vs_mark *at)
{
	struct vs_job *job = at->process->job;
	bool is_traffic = event->id >= VS_EV_post_send && event->id <= VS_EV_cq_polling;

	if (is_traffic) {
		at->process->leaving = 0;
		job->joined.object = apply_traffic(thread, event, at);
		if (vs_open_footprint)
			vs_touch_traffic(job, event);
	} else {
		vs_note_set_up(thread, event, at);
		vs_track_object(event, at);
		job->joined.object = apply_set_up(thread, event, at);
	}
	if (job->order)
		vs_verbs_order_event(job, event);
}
