/* Event channels, and the calls that wait on behalf of a synchronous id. */
#include "tracepoints/events.h"
#include "transport/softdev/cm/cm.h"

#include <stdlib.h>

struct event {
	struct vs_item item; /* about the id that must see it acknowledged */
	struct rdma_cm_event event;
	uint8_t data[UINT8_MAX];
};

static pthread_mutex_t acknowledging = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t acknowledged = PTHREAD_COND_INITIALIZER;

static struct vs_queue *queue_of(struct rdma_event_channel *channel)
{
	return &VS_CONTAINER(channel, struct vs_channel, channel)->events;
}

struct rdma_event_channel *rdma_create_event_channel(void)
{
	struct vs_channel *channel = vs_start_cm() ? NULL : malloc(sizeof(*channel));
	int error = channel ? -vs_open_queue(&channel->events) : errno;

	if (!channel || error) {
		free(channel);
		return vs_no_object(error);
	}
	channel->channel.fd = channel->events.fd;
	return &channel->channel;
}

/* As with the kernel, ids that are still on it are lost to their peers. */
void rdma_destroy_event_channel(struct rdma_event_channel *channel)
{
	vs_soft_lock();
	for (struct vs_id *id = vs_cm.ids; id; id = id->hh.next) {
		if (id->id.channel != channel)
			continue;
		if (id->state >= VS_REQUEST_SENT && id->state != VS_CLOSED)
			vs_tell_peer(id, VS_GONE, 0, NULL, 0);
		id->state = VS_CLOSED;
		id->id.channel = NULL;
	}
	vs_close_queue(queue_of(channel));
	vs_soft_unlock();
	free(VS_CONTAINER(channel, struct vs_channel, channel));
}

/* The depths are turned round, to be those that the receiver should use. */
static void add_parameters(struct event *entry, const struct vs_id *id,
			   const struct vs_message *message)
{
	const struct vs_terms *terms = &message->terms;
	uint8_t length = vs_cm.port.iwarp ? message->length : vs_room_for_data(id, message->type);
	const void *data = length ? entry->data : NULL;

	memcpy(entry->data, message->data, message->length);
	if (vs_is_datagram(id)) {
		entry->event.param.ud =
			(struct rdma_ud_param){ data,
						length,
						{ .dlid = VS_LID, .port_num = VS_PORT },
						terms->qpn,
						RDMA_UDP_QKEY };
	} else if (message->type == VS_REJECT) {
		entry->event.param.conn = (struct rdma_conn_param){ .private_data = data,
								    .private_data_len = length };
	} else {
		entry->event.param.conn =
			(struct rdma_conn_param){ .private_data = data,
						  .private_data_len = length,
						  .responder_resources = terms->initiator_depth,
						  .initiator_depth = terms->responder_resources,
						  .flow_control = terms->flow_control,
						  .retry_count = terms->retry,
						  .rnr_retry_count = terms->rnr_retry,
						  .srq = terms->srq,
						  .qp_num = vs_cm.port.iwarp ? 0 : terms->qpn };
	}
}

void vs_report(struct vs_id *id, enum rdma_cm_event_type type, int status,
	       const struct vs_message *message)
{
	struct event *entry = id->id.channel ? calloc(1, sizeof(*entry)) : NULL;
	struct vs_id *listener = type == RDMA_CM_EVENT_CONNECT_REQUEST ? id->listener : NULL;

	if (!entry)
		return;
	entry->item.subject = listener ? listener : id;
	entry->event = (struct rdma_cm_event){ .id = &id->id,
					       .listen_id = listener ? &listener->id : NULL,
					       .event = type,
					       .status = status };
	if (message)
		add_parameters(entry, id, message);
	vs_enqueue(queue_of(id->id.channel), &entry->item);
}

void vs_discard_events(struct vs_id *id)
{
	if (id->id.channel)
		vs_discard_items(queue_of(id->id.channel), id);
}

static void count_unacknowledged(struct vs_id *id, int change)
{
	pthread_mutex_lock(&acknowledging);
	id->unacknowledged += change;
	pthread_cond_broadcast(&acknowledged);
	pthread_mutex_unlock(&acknowledging);
}

static void unlock(void *mutex)
{
	pthread_mutex_unlock(mutex);
}

void vs_await_acknowledgements(struct vs_id *id)
{
	pthread_mutex_lock(&acknowledging);
	pthread_cleanup_push(unlock, &acknowledging);
	while (id->unacknowledged)
		pthread_cond_wait(&acknowledged, &acknowledging);
	pthread_cleanup_pop(1);
}

static struct rdma_cm_event *next_event(struct vs_queue *queue)
{
	do {
		struct event *entry;

		vs_soft_lock();
		if (!queue->items)
			vs_soft_listen();
		entry = (struct event *)vs_dequeue(queue, NULL);
		if (entry) {
			count_unacknowledged(entry->item.subject, 1);
			vs_id_of(entry->event.id)->listener = NULL;
		}
		vs_soft_unlock();
		if (entry)
			return &entry->event;
	} while (!vs_await_queue(queue));
	return NULL;
}

int rdma_get_cm_event(struct rdma_event_channel *channel, struct rdma_cm_event **result)
{
	struct rdma_cm_event *event;

	if (!channel || !result)
		return rdma_seterrno(EINVAL);
	event = next_event(queue_of(channel));
	if (!event)
		return -1;
	if (event->event == RDMA_CM_EVENT_CONNECT_RESPONSE && event->id->qp) {
		event->status = vs_confirm(vs_id_of(event->id)) ? -errno : 0;
		event->event =
			event->status ? RDMA_CM_EVENT_CONNECT_ERROR : RDMA_CM_EVENT_ESTABLISHED;
	} else if (event->event == RDMA_CM_EVENT_REJECTED) {
		vs_move_qp(vs_id_of(event->id), IBV_QPS_ERR);
	} else if (event->listen_id && vs_id_of(event->listen_id)->synchronous) {
		rdma_migrate_id(event->id, NULL);
	}
	*result = event;
	return 0;
}

int rdma_ack_cm_event(struct rdma_cm_event *event)
{
	struct event *entry;

	if (!event)
		return rdma_seterrno(EINVAL);
	entry = VS_CONTAINER(event, struct event, event);
	count_unacknowledged(entry->item.subject, -1);
	free(entry);
	return 0;
}

static void release_event(struct rdma_cm_id *id)
{
	if (id->event)
		rdma_ack_cm_event(id->event);
	id->event = NULL;
}

static int outcome_of(const struct rdma_cm_event *event)
{
	return event->event == RDMA_CM_EVENT_REJECTED ? ECONNREFUSED : abs(event->status);
}

int vs_finish_call(struct vs_id *id)
{
	if (!id->synchronous)
		return 0;
	release_event(&id->id);
	if (rdma_get_cm_event(id->id.channel, &id->id.event))
		return -1;
	return rdma_seterrno(outcome_of(id->id.event));
}

int rdma_get_request(struct rdma_cm_id *listen, struct rdma_cm_id **id)
{
	struct vs_id *listener = vs_id_of(listen);
	struct rdma_cm_event *event;
	struct ibv_qp_init_attr attr;

	if (!listener->synchronous)
		return rdma_seterrno(EINVAL);
	if (vs_finish_call(listener))
		return -1;
	event = listen->event;
	if (event->event != RDMA_CM_EVENT_CONNECT_REQUEST)
		return rdma_seterrno(EINVAL);
	if (listener->qp_for_requests) {
		attr = *listener->qp_for_requests;
		if (rdma_create_qp(event->id, listen->pd, &attr))
			return -1;
	}
	listen->event = NULL;
	*id = event->id;
	(*id)->event = event;
	return 0;
}

static void move(struct vs_id *id, struct rdma_event_channel *channel)
{
	struct vs_queue *from = queue_of(id->id.channel);

	id->id.channel = channel;
	for (struct vs_item *item; from != queue_of(channel) && (item = vs_dequeue(from, id));)
		vs_enqueue(queue_of(channel), item);
}

int rdma_migrate_id(struct rdma_cm_id *outer, struct rdma_event_channel *channel)
{
	struct vs_id *id = vs_id_of(outer);
	struct rdma_event_channel *own = id->synchronous ? outer->channel : NULL;

	if (!outer->channel || (own && (!channel || channel == own)))
		return rdma_seterrno(EINVAL);
	if (!channel) {
		channel = rdma_create_event_channel();
		if (!channel)
			return -1;
		id->synchronous = true;
	}
	vs_soft_lock();
	move(id, channel);
	for (struct vs_id *other = vs_cm.ids; other && id->state == VS_LISTENING;
	     other = other->hh.next)
		if (other->listener == id)
			move(other, channel);
	vs_soft_unlock();
	if (own) {
		id->synchronous = false;
		release_event(outer);
		rdma_destroy_event_channel(own);
	}
	vs_await_acknowledgements(id);
	return 0;
}

const char *rdma_event_str(enum rdma_cm_event_type event)
{
#define NAME(name) [RDMA_CM_EVENT_##name] = "RDMA_CM_EVENT_" #name
	static const char *const names[] = {
		NAME(ADDR_RESOLVED),  NAME(ADDR_ERROR),	     NAME(ROUTE_RESOLVED),
		NAME(ROUTE_ERROR),    NAME(CONNECT_REQUEST), NAME(CONNECT_RESPONSE),
		NAME(CONNECT_ERROR),  NAME(UNREACHABLE),     NAME(REJECTED),
		NAME(ESTABLISHED),    NAME(DISCONNECTED),    NAME(DEVICE_REMOVAL),
		NAME(MULTICAST_JOIN), NAME(MULTICAST_ERROR), NAME(ADDR_CHANGE),
		NAME(TIMEWAIT_EXIT),
	};

	return (unsigned)event < VS_COUNT(names) ? names[event] : "UNKNOWN EVENT";
}
