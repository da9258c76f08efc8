/* Completion events and asynchronous events, and the count of those not yet acknowledged. */
#include "transport/softdev/driver.h"

#include <stdlib.h>

struct channel {
	struct ibv_comp_channel channel;
	struct vs_queue events;
};

struct async_event {
	struct vs_item item;
	struct ibv_async_event event;
};

/* An object's count of asynchronous events. All NULL for the port. */
struct tally {
	uint32_t *given, *acked;
	pthread_mutex_t *mutex;
	pthread_cond_t *cond;
};

static struct vs_queue *queue_of(struct ibv_comp_channel *channel)
{
	return &VS_CONTAINER(channel, struct channel, channel)->events;
}

/* Returns with the lock if it returns an item. */
static struct vs_item *next_item(struct ibv_context *context, struct vs_queue *queue)
{
	do {
		struct vs_item *item;

		if (!vs_enter(context))
			return NULL;
		item = vs_dequeue(queue, NULL);
		if (item)
			return item;
		vs_leave();
	} while (!vs_await_queue(queue));
	return NULL;
}

static void acknowledge(pthread_mutex_t *mutex, pthread_cond_t *cond, uint32_t *acked,
			unsigned count)
{
	pthread_mutex_lock(mutex);
	*acked += count;
	pthread_cond_broadcast(cond);
	pthread_mutex_unlock(mutex);
}

void vs_await_acks(pthread_mutex_t *mutex, pthread_cond_t *cond, const uint32_t *acked,
		   uint32_t given)
{
	pthread_mutex_lock(mutex);
	while (*acked != given)
		pthread_cond_wait(cond, mutex);
	pthread_mutex_unlock(mutex);
}

struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *context)
{
	struct channel *channel = malloc(sizeof(*channel));
	int error = channel ? -vs_open_queue(&channel->events) : ENOMEM;

	if (error) {
		free(channel);
		return vs_no_object(error);
	}
	channel->channel = (struct ibv_comp_channel){ context, channel->events.fd, 0 };
	return &channel->channel;
}

int ibv_destroy_comp_channel(struct ibv_comp_channel *channel)
{
	if (!vs_enter(channel->context))
		return EIO;
	if (__atomic_load_n(&channel->refcnt, __ATOMIC_RELAXED))
		return vs_leave_with(EBUSY);
	vs_close_queue(queue_of(channel));
	free(VS_CONTAINER(channel, struct channel, channel));
	return vs_leave_with(0);
}

void vs_notify(struct vs_cq *cq)
{
	struct vs_item *item = cq->cq.channel ? malloc(sizeof(*item)) : NULL;

	if (!item)
		return;
	item->subject = &cq->cq;
	vs_enqueue(queue_of(cq->cq.channel), item);
}

void vs_forget_cq_events(struct vs_cq *cq)
{
	if (cq->cq.channel)
		vs_discard_items(queue_of(cq->cq.channel), &cq->cq);
	vs_discard_items(&vs_context_of(cq->cq.context)->events, &cq->cq);
}

int ibv_get_cq_event(struct ibv_comp_channel *channel, struct ibv_cq **cq, void **cq_context)
{
	struct vs_item *item = next_item(channel->context, queue_of(channel));

	if (!item)
		return -1;
	*cq = item->subject;
	*cq_context = (*cq)->cq_context;
	vs_cq_of(*cq)->events_given++;
	vs_leave();
	free(item);
	return 0;
}

void ibv_ack_cq_events(struct ibv_cq *cq, unsigned nevents)
{
	acknowledge(&cq->mutex, &cq->cond, &cq->comp_events_completed, nevents);
}

static struct tally tally_of(const struct ibv_async_event *event)
{
	struct ibv_cq *cq = event->element.cq;
	struct ibv_qp *qp = event->element.qp;
	struct ibv_srq *srq = event->element.srq;

	switch (event->event_type) {
	case IBV_EVENT_CQ_ERR:
		return (struct tally){ &vs_cq_of(cq)->async_given, &cq->async_events_completed,
				       &cq->mutex, &cq->cond };
	case IBV_EVENT_QP_FATAL:
	case IBV_EVENT_QP_REQ_ERR:
	case IBV_EVENT_QP_ACCESS_ERR:
	case IBV_EVENT_COMM_EST:
	case IBV_EVENT_SQ_DRAINED:
	case IBV_EVENT_QP_LAST_WQE_REACHED:
		return (struct tally){ &vs_qp_of(qp)->async_given, &qp->events_completed,
				       &qp->mutex, &qp->cond };
	case IBV_EVENT_SRQ_LIMIT_REACHED:
		return (struct tally){ &vs_srq_of(srq)->async_given, &srq->events_completed,
				       &srq->mutex, &srq->cond };
	default:
		return (struct tally){ 0 };
	}
}

void vs_raise(struct ibv_context *context, enum ibv_event_type type, void *object)
{
	struct async_event *entry;

	if (vs_nic.driver && vs_nic.driver->raise(context, type, object))
		return;
	entry = calloc(1, sizeof(*entry));
	if (!entry)
		return;
	entry->item.subject = object;
	entry->event.event_type = type;
	if (object)
		entry->event.element.qp = object;
	else
		entry->event.element.port_num = VS_PORT;
	vs_enqueue(&vs_context_of(context)->events, &entry->item);
}

int ibv_get_async_event(struct ibv_context *context, struct ibv_async_event *event)
{
	struct vs_item *item = next_item(context, &vs_context_of(context)->events);
	struct tally tally;

	if (!item)
		return -1;
	*event = VS_CONTAINER(item, struct async_event, item)->event;
	tally = tally_of(event);
	if (tally.given)
		++*tally.given;
	vs_leave();
	free(item);
	return 0;
}

void ibv_ack_async_event(struct ibv_async_event *event)
{
	struct tally tally = tally_of(event);

	if (tally.acked)
		acknowledge(tally.mutex, tally.cond, tally.acked, 1);
}
