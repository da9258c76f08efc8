#include "replay/layers/verbs/names.h"

struct vs_cq *vs_cq_numbered(struct vs_process *process, uint32_t id)
{
	struct vs_cq *cq = vs_map_ensure(&vs_verbs(process)->cqs, VS_KEY(id), sizeof(*cq));

	cq->id = id;
	cq->made_by = cq->made_by ?: "ibv_create_cq";
	return cq;
}

static void set_size(struct vs_cq *cq, int32_t size, const struct vs_mark *at)
{
	cq->size = size > 0 ? (uint32_t)size : 0;
	cq->created = *at;
}

void vs_create_cq(const struct vs_ev_cq_create *create, const struct vs_mark *at)
{
	struct vs_cq *cq = create->cq ? vs_cq_numbered(at->process, create->cq) : NULL;

	if (!cq)
		return;
	cq->channel = create->channel;
	cq->is_adopted = create->adopted;
	cq->made_by = vs_call_via(VS_EV_cq_create, create->via);
	set_size(cq, create->cqe, at);
}

void vs_resize_cq(const struct vs_ev_cq_resize *resize, const struct vs_mark *at)
{
	if (!resize->error)
		set_size(vs_cq_numbered(at->process, resize->cq), resize->cqe, at);
}

void vs_arm_cq(const struct vs_ev_cq_arm *arm, const struct vs_mark *at)
{
	struct vs_cq *cq = vs_cq_numbered(at->process, arm->cq);

	if (arm->error)
		return;
	/* A wider request is not narrowed by a later one. */
	cq->solicited_only = arm->solicited_only && (!cq->armed || cq->solicited_only);
	cq->armed = true;
	cq->armed_empty = arm->found_empty;
	cq->last_arm = *at;
}

void vs_take_cq_event(const struct vs_ev_cq_event *event, const struct vs_mark *at)
{
	struct vs_cq *cq = vs_cq_numbered(at->process, event->cq);

	cq->armed = false;
	cq->last_event = *at;
	vs_owe_ack(at, VS_UNACKED_KEY(event->cq, false), "CQ event");
}

void vs_report_cq_polling(const struct vs_event *event, const struct vs_mark *at)
{
	const struct vs_ev_cq_polling *report = &event->as.cq_polling;
	struct vs_cq *cq = vs_cq_numbered(at->process, report->cq);

	if (!cq->polling.at.process)
		cq->poller = at->process->job->captured < 0
				     ? vs_thread_of(at->process, event->as.head.tid)
				     : NULL;
	vs_continue_polling(&cq->polling, at, event, report->since_ns, report->empty_polls);
}

void vs_expect_entry(struct vs_cq *cq, const struct vs_mark *post)
{
	if (++cq->due > cq->size && cq->size && !cq->overfull.process) {
		cq->overfull = *post;
		cq->polled_since = cq->most_due = 0;
	}
	if (cq->due > cq->most_due)
		cq->most_due = cq->due;
}

void vs_cancel_entry(struct vs_cq *cq)
{
	cq->most_due -= cq->due && cq->most_due == cq->due;
	cq->due -= cq->due > 0;
	if (cq->most_due <= cq->size)
		cq->overfull.process = NULL;
}

void vs_take_entry(struct vs_cq *cq, const struct vs_mark *at)
{
	cq->polling = (struct vs_polling){ 0 };
	cq->last_completion = *at;
	cq->polled_since++;
	cq->due -= cq->due > 0;
	if (!cq->due)
		cq->overfull.process = NULL;
}

void vs_recount_entries(struct vs_cq *cq)
{
	cq->polling = (struct vs_polling){ 0 };
	cq->due = 0;
	cq->overfull.process = NULL;
}

void vs_cq_free(void *cq)
{
	free(((struct vs_cq *)cq)->qps.at);
	free(cq);
}
