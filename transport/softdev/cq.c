#include "transport/softdev/cq.h"

#include "transport/softdev/driver.h"

#include <stdlib.h>

static bool is_valid_size(int64_t entries)
{
	return entries >= 1 && (uint64_t)entries <= vs_nic.limits.max_cqe;
}

static struct vs_cqe *entry_at(const struct vs_cq *cq, uint32_t index)
{
	uint32_t at = cq->first + index;

	return &cq->entries[at < cq->capacity ? at : at - cq->capacity];
}

struct vs_cq *vs_make_cq(struct ibv_context *context, int64_t entries, void *cq_context,
			 struct ibv_comp_channel *channel, int64_t vector)
{
	struct vs_cq *cq;
	int error = ENOMEM;

	if (!is_valid_size(entries) || vector < 0 || vector >= context->num_comp_vectors ||
	    (channel && channel->context != context))
		return vs_no_object(EINVAL);
	cq = calloc(1, sizeof(*cq));
	if (!cq)
		return NULL;
	cq->cq = (struct ibv_cq){ .context = context,
				  .channel = channel,
				  .cq_context = cq_context,
				  .cqe = (int)entries,
				  .mutex = PTHREAD_MUTEX_INITIALIZER,
				  .cond = PTHREAD_COND_INITIALIZER };
	pthread_mutex_init(&cq->polling, NULL);
	cq->capacity = (uint32_t)entries;
	cq->entries = calloc(cq->capacity, sizeof(*cq->entries));
	if (cq->entries)
		error = vs_admit(context, &vs_context_of(context)->cqs, vs_nic.limits.max_cq,
				 &cq->cq.handle);
	if (error) {
		free(cq->entries);
		free(cq);
		return vs_no_object(error);
	}
	if (channel)
		__atomic_add_fetch(&channel->refcnt, 1, __ATOMIC_RELAXED);
	return cq;
}

struct ibv_cq *ibv_create_cq(struct ibv_context *context, int cqe, void *cq_context,
			     struct ibv_comp_channel *channel, int comp_vector)
{
	struct vs_cq *cq = vs_make_cq(context, cqe, cq_context, channel, comp_vector);

	return cq ? &cq->cq : NULL;
}

int vs_resize_cq(struct vs_cq *cq, uint32_t capacity)
{
	struct vs_cqe *entries = calloc(capacity, sizeof(*entries));

	if (!entries)
		return ENOMEM;
	for (uint32_t i = 0; i < cq->count; i++)
		entries[i] = *entry_at(cq, i);
	free(cq->entries);
	cq->entries = entries;
	cq->first = 0;
	cq->capacity = capacity;
	return 0;
}

int ibv_resize_cq(struct ibv_cq *outer, int cqe)
{
	struct vs_cq *cq = vs_cq_of(outer);
	int error;

	if (!vs_enter(outer->context))
		return EIO;
	if (cq->exposed)
		return vs_leave_with(EOPNOTSUPP);
	if (!is_valid_size(cqe) || (uint32_t)cqe < cq->count)
		return vs_leave_with(EINVAL);
	error = vs_resize_cq(cq, (uint32_t)cqe);
	if (!error)
		outer->cqe = cqe;
	return vs_leave_with(error);
}

int ibv_destroy_cq(struct ibv_cq *outer)
{
	struct vs_cq *cq = vs_cq_of(outer);

	if (!vs_enter(outer->context))
		return EIO;
	if (cq->users)
		return vs_leave_with(EBUSY);
	vs_forget_cq_events(cq);
	vs_release_direct(&cq->direct);
	vs_context_of(outer->context)->cqs--;
	vs_leave();
	vs_await_acks(&outer->mutex, &outer->cond, &outer->comp_events_completed, cq->events_given);
	vs_await_acks(&outer->mutex, &outer->cond, &outer->async_events_completed, cq->async_given);
	if (outer->channel)
		__atomic_sub_fetch(&outer->channel->refcnt, 1, __ATOMIC_RELAXED);
	free(cq->entries);
	free(cq);
	return 0;
}
VS_UNHOOKED(destroy_cq);

static void free_places(const struct vs_cqe *cqe)
{
	if (cqe->is_send)
		atomic_store_explicit(&cqe->qp->sq.freed, cqe->sq_freed, memory_order_release);
	else
		cqe->qp->rq->held--;
}

static void remove_oldest(struct vs_cq *cq)
{
	free_places(entry_at(cq, 0));
	/* Starting over when empty keeps a large queue's memory untouched. */
	cq->first = --cq->count && cq->first + 1 < cq->capacity ? cq->first + 1 : 0;
}

static bool append(struct vs_cq *cq, const struct vs_cqe *cqe, bool solicited)
{
	struct vs_cqe *entry;

	if (cq->count == cq->capacity) {
		if (!cq->exposed && !cq->ignores_overrun)
			return false;
		remove_oldest(cq);
	}
	entry = entry_at(cq, cq->count);
	*entry = *cqe;
	if (cq->stamps)
		entry->time = vs_now();
	if (cq->exposed && !vs_nic.driver->complete(cq, entry, solicited))
		return false;
	cq->count++;
	return true;
}

void vs_complete(struct ibv_cq *outer, const struct vs_cqe *cqe, bool solicited)
{
	struct vs_cq *cq = vs_cq_of(outer);

	if (cq->overrun || !append(cq, cqe, solicited)) {
		if (!cq->overrun)
			vs_raise(outer->context, IBV_EVENT_CQ_ERR, outer);
		cq->overrun = vs_nic.overrun = true;
		return;
	}
	vs_count(&vs_nic.activity);
	if (cq->armed == VS_ARMED || (cq->armed && (solicited || cqe->wc.status))) {
		cq->armed = VS_UNARMED;
		vs_notify(cq);
	}
}

void vs_purge_cq(struct ibv_cq *outer, const struct vs_qp *qp)
{
	struct vs_cq *cq = vs_cq_of(outer);
	uint32_t kept = 0;

	for (uint32_t i = 0; i < cq->count; i++) {
		if (entry_at(cq, i)->qp == qp)
			free_places(entry_at(cq, i));
		else
			*entry_at(cq, kept++) = *entry_at(cq, i);
	}
	cq->count = kept;
}

int vs_poll(struct vs_cq *cq, int most, struct ibv_wc *wc)
{
	int taken = 0;

	if (!vs_enter(cq->cq.context))
		return -EIO;
	if (!cq->count) {
		vs_count(&vs_nic.polls);
		vs_progress();
	}
	for (; taken < most && cq->count; taken++) {
		const struct vs_cqe *cqe = entry_at(cq, 0);

		if (wc)
			wc[taken] = cqe->wc;
		else
			cq->current = *cqe;
		if (cq->exposed)
			vs_nic.driver->consume(cq, cqe);
		remove_oldest(cq);
	}
	vs_leave();
	if (!taken)
		vs_idle();
	return taken;
}

int vs_poll_cq(struct ibv_cq *cq, int most, struct ibv_wc *wc)
{
	return vs_poll(vs_cq_of(cq), most, wc);
}

int vs_req_notify_cq(struct ibv_cq *outer, int solicited_only)
{
	struct vs_cq *cq = vs_cq_of(outer);

	if (!vs_enter(outer->context))
		return EIO;
	/* First, since what has arrived already raises no event. */
	vs_prepare_to_block();
	cq->armed = MAX(cq->armed, solicited_only ? VS_ARMED_SOLICITED : VS_ARMED);
	return vs_leave_with(0);
}
