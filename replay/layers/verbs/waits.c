/* The program's own waits for completions, and the peers that could end them. */
#include "replay/layers/verbs/layer.h"

#include <fnmatch.h>
#include <string.h>

uint32_t vs_awaited_channel(const struct vs_wait *wait)
{
	return wait->thread->blocked.process ? wait->thread->blocked_on : 0;
}

bool vs_watches(const struct vs_wait *wait, const struct vs_cq *cq)
{
	if (!vs_is_wait(wait, VS_AWAITS_CQ_EVENT))
		return vs_is_wait(wait, VS_POLLS_CQ) && wait->object == cq;
	return cq->channel &&
	       (!vs_awaited_channel(wait) || vs_awaited_channel(wait) == cq->channel);
}

static bool is_own(const struct vs_cq *cq)
{
	return !cq->created.is_nested && !(cq->qps.len && vs_is_library_qp(cq->qps.at[0]));
}

/* 0 stands for any. */
static bool is_own_channel(const struct vs_process *process, uint32_t channel)
{
	VS_EACH_VALUE(struct vs_cq, cq, vs_verbs(process)->cqs)
		if (cq->channel && (!channel || cq->channel == channel) && !cq->destroyed &&
		    is_own(cq))
			return true;
	return false;
}

static void add(struct vs_waits *waits, struct vs_wait wait)
{
	wait.layer = &vs_verbs_layer;
	if (!wait.at.is_nested)
		VS_PUSH(waits->all, wait);
}

/* A program that waits on a channel's descriptor does so out of the hooks' sight. */
static void add_descriptor_wait(struct vs_waits *waits, const struct vs_thread *thread)
{
	const struct vs_process *process = thread->latest.process;
	const char *call;

	if (!process || !is_own_channel(process, 0))
		return;
	call = vs_descriptor_call(thread);
	if (call)
		add(waits, (struct vs_wait){ .at = thread->latest,
					     .thread = thread,
					     .name = call,
					     .kind = VS_AWAITS_CQ_EVENT });
}

static bool is_polling(const struct vs_thread *thread, int64_t time)
{
	VS_EACH_VALUE(struct vs_cq, cq, vs_verbs(thread->latest.process)->cqs)
		if (cq->poller == thread && vs_polling_at(&cq->polling, time))
			return true;
	return false;
}

/*
 * Gloo has a thread of its own take the events, for all its life. The program waits only while one
 * of its threads sleeps inside Gloo, or is thrown out of there at Gloo's time limit.
 */
static void add_gloo_wait(struct vs_waits *waits, const struct vs_thread *thread, int64_t time)
{
	const struct vs_process *process = thread->latest.process;
	const struct vs_mark *seen = thread->state == 'S' ? &thread->captured : NULL;
	const char *call;

	if (!process || !is_own_channel(process, 0) || is_polling(thread, time))
		return;
	if (process->ending.said.process && process->ending.words.head.tid == thread->tid &&
	    !process->first_error.process)
		seen = &process->ending.said;
	call = seen ? vs_site_of(seen).inside : NULL;
	if (call && !fnmatch("gloo::transport::ibverbs::*", call, 0))
		add(waits, (struct vs_wait){ .at = thread->latest,
					     .thread = thread,
					     .name = "Gloo",
					     .kind = VS_AWAITS_CQ_EVENT });
}

static void add_blocked(struct vs_waits *waits, const struct vs_thread *thread)
{
	bool for_event = !strcmp(thread->blocked_in, "ibv_get_cq_event");

	if (vs_is_blocked_in(thread, &vs_verbs_layer) ||
	    (for_event && is_own_channel(thread->blocked.process, thread->blocked_on)))
		add(waits,
		    (struct vs_wait){ .at = thread->blocked,
				      .thread = thread,
				      .name = thread->blocked_in,
				      .kind = for_event ? VS_AWAITS_CQ_EVENT : VS_AWAITS_RETURN });
}

void vs_verbs_find_waits(struct vs_waits *waits, const struct vs_process *process, int64_t time)
{
	VS_EACH_VALUE(struct vs_thread, thread, process->threads) {
		if (thread->blocked.process) {
			add_blocked(waits, thread);
		} else if (!vs_present_call(thread)) {
			add_descriptor_wait(waits, thread);
			add_gloo_wait(waits, thread, time);
		}
	}
	VS_EACH_VALUE(struct vs_cq, cq, vs_verbs(process)->cqs)
		if (vs_polling_at(&cq->polling, time) && is_own(cq))
			add(waits, (struct vs_wait){ .at = cq->polling.at,
						     .thread = cq->poller,
						     .name = "ibv_poll_cq",
						     .polls = true,
						     .kind = VS_POLLS_CQ,
						     .object = cq });
	VS_EACH_VALUE(struct vs_refusal, refusal, vs_verbs(process)->refusals)
		if (vs_is_retried(refusal, time) && !(refusal->qp && vs_is_library_qp(refusal->qp)))
			add(waits, (struct vs_wait){ .at = refusal->at,
						     .name = refusal->call,
						     .polls = true,
						     .kind = VS_RETRIES,
						     .object = refusal });
}

/* What it held is not known if it was taken down, perhaps after the wait. */
static bool may_complete(const struct vs_wait *wait, struct vs_qp *qp)
{
	if (vs_watches(wait, qp->recv_cq) && vs_receive_queue(qp)->open.count)
		return true;
	if (!vs_watches(wait, qp->send_cq) && !vs_watches(wait, qp->recv_cq))
		return false;
	VS_EACH_WQE(send, qp->sends.open)
		if (send->signaled && vs_watches(wait, qp->send_cq))
			return true;
	return vs_has_gaps(wait->at.process) || qp->posts_unseen ||
	       vs_receive_queue(qp)->is_direct ||
	       (qp->closed.process && qp->closed.time > wait->at.time);
}

static void add_named(struct vs_suppliers *peers, const struct vs_connection *here)
{
	VS_EACH_QP_AT(qp, here->rtr.process->job, here->dest_qpn, &here->address)
		if (vs_reaches(&here->address, vs_port_of(qp)))
			vs_add_supplier(peers, qp->created.process);
}

/* A wait on which nothing can complete has no suppliers. */
void vs_verbs_find_needs(struct vs_needs *needs, const struct vs_wait *wait)
{
	bool is_new;
	struct vs_suppliers *peers = vs_suppliers_of(needs, wait, 0, &is_new);
	struct vs_need need = { .wait = wait, .from = peers, .any = true, .loose = true };

	VS_EACH_VALUE(struct vs_qp, qp, vs_verbs(wait->at.process)->qps) {
		const struct vs_connection *here = vs_last_connection(qp);

		if (!may_complete(wait, qp))
			continue;
		if (qp->type == IBV_QPT_UD)
			need.from = vs_any_supplier(needs, wait->at.process->job);
		else if (here && here->peer)
			vs_add_supplier(peers, here->peer->rtr.process);
		else if (here && here->has_attributes)
			add_named(peers, here);
	}
	vs_processes_settle(&peers->ranks);
	VS_PUSH(needs->all, need);
}
