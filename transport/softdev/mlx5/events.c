/*
 * DEVX event channels. As with the kernel, an object that a command made has no events in the
 * verbs: only a channel that subscribed to one hears of it.
 */
#include "transport/softdev/mlx5/objects.h"

#include <stdlib.h>

#define MAX_EVENTS_AT_ONCE 16

/* The adapter's numbers for events. */
enum {
	COMPLETION = 0x00,
	ESTABLISHED = 0x02,
	SQ_DRAINED = 0x03,
	CQ_ERROR = 0x04,
	QP_FATAL = 0x05,
	PORT_CHANGE = 0x09,
	INVALID_REQUEST = 0x10,
	ACCESS_ERROR = 0x11,
	LAST_WQE = 0x13,
	SRQ_LIMIT = 0x14,
};

enum { PORT_DOWN = 1, PORT_ACTIVE = 4 };
#define CQ_OVERRUN 1

/* An entry of an event queue. */
struct eqe {
	uint8_t unused0, type, unused1, subtype, unused2[28];
	union {
		struct {
			__be32 number;
			uint8_t unused[7], syndrome;
		} cq_error;
		struct {
			uint8_t unused[8], number;
		} port;
		struct {
			__be32 unused[6], number;
		} object;
	};
	uint8_t unused3[4];
};

struct channel {
	struct vs_direct direct;
	struct mlx5dv_devx_event_channel channel;
	struct vs_queue events;
	bool omits_data;
};

struct subscription {
	struct channel *channel;
	const struct vs_direct *object; /* NULL for the port */
	uint16_t type;
	uint64_t cookie;
	struct subscription *prev, *next;
};

struct event {
	struct vs_item item; /* about a subscription */
	struct eqe eqe;
};

static struct subscription *subscriptions;

static void forget_parent(void)
{
	subscriptions = NULL;
}

__attribute__((constructor)) static void watch_forks(void)
{
	pthread_atfork(NULL, NULL, forget_parent);
}

static struct channel *channel_of(struct mlx5dv_devx_event_channel *channel)
{
	return VS_CONTAINER(channel, struct channel, channel);
}

/* Without their data, events of one subscription merge until they are read. */
static void deliver(struct subscription *subscription, const struct eqe *eqe)
{
	struct channel *channel = subscription->channel;
	struct vs_item *waiting = NULL;
	struct event *event;

	if (channel->omits_data)
		DL_SEARCH_SCALAR(channel->events.items, waiting, subject, subscription);
	event = waiting ? NULL : malloc(sizeof(*event));
	if (!event)
		return;
	*event = (struct event){ .item.subject = subscription, .eqe = *eqe };
	vs_enqueue(&channel->events, &event->item);
}

static void announce(struct ibv_context *context, const struct vs_direct *object, struct eqe eqe)
{
	struct subscription *subscription;

	if (eqe.type == CQ_ERROR) {
		eqe.cq_error.number = htobe32(object->number);
		eqe.cq_error.syndrome = CQ_OVERRUN;
	} else if (object) {
		eqe.object.number = htobe32(object->number);
	} else {
		eqe.port.number = VS_PORT << 4;
	}
	DL_FOREACH(subscriptions, subscription)
		if (subscription->object == object && subscription->type == eqe.type &&
		    subscription->channel->direct.context == context)
			deliver(subscription, &eqe);
}

void vs_announce_completion(struct vs_direct *cq)
{
	announce(cq->context, cq, (struct eqe){ .type = COMPLETION });
}

bool vs_route_event(struct ibv_context *context, enum ibv_event_type type, void *object)
{
	static const uint8_t types[] = {
		[IBV_EVENT_CQ_ERR] = CQ_ERROR,
		[IBV_EVENT_QP_FATAL] = QP_FATAL,
		[IBV_EVENT_QP_REQ_ERR] = INVALID_REQUEST,
		[IBV_EVENT_QP_ACCESS_ERR] = ACCESS_ERROR,
		[IBV_EVENT_COMM_EST] = ESTABLISHED,
		[IBV_EVENT_SQ_DRAINED] = SQ_DRAINED,
		[IBV_EVENT_SRQ_LIMIT_REACHED] = SRQ_LIMIT,
		[IBV_EVENT_QP_LAST_WQE_REACHED] = LAST_WQE,
	};
	const struct vs_direct *direct;

	if (!object) {
		announce(context, NULL,
			 (struct eqe){ .type = PORT_CHANGE,
				       .subtype = type == IBV_EVENT_PORT_ERR ? PORT_DOWN
									     : PORT_ACTIVE });
		return false;
	}
	if (type == IBV_EVENT_CQ_ERR)
		direct = vs_cq_of(object)->direct;
	else if (type == IBV_EVENT_SRQ_LIMIT_REACHED)
		direct = vs_srq_of(object)->rq.direct;
	else
		direct = vs_qp_of(object)->direct;
	if (!direct || !direct->by_command)
		return false;
	announce(context, direct, (struct eqe){ .type = types[type] });
	return true;
}

void vs_unsubscribe(const struct vs_direct *direct)
{
	struct subscription *subscription, *next;

	DL_FOREACH_SAFE(subscriptions, subscription, next) {
		if (subscription->object != direct && &subscription->channel->direct != direct)
			continue;
		vs_discard_items(&subscription->channel->events, subscription);
		DL_DELETE(subscriptions, subscription);
		free(subscription);
	}
}

struct mlx5dv_devx_event_channel *
mlx5dv_devx_create_event_channel(struct ibv_context *context,
				 enum mlx5dv_devx_create_event_channel_flags flags)
{
	struct channel *channel;
	int error;

	if (flags & ~MLX5DV_DEVX_CREATE_EVENT_CHANNEL_FLAGS_OMIT_EV_DATA)
		return vs_no_object(EINVAL);
	if (vs_enter_mlx5(context))
		return NULL;
	channel = calloc(1, sizeof(*channel));
	error = channel ? -vs_open_queue(&channel->events) : ENOMEM;
	if (error) {
		free(channel);
		return vs_no_object(vs_adapter.leave_with(error));
	}
	channel->channel.fd = channel->events.fd;
	channel->omits_data = flags;
	vs_enlist(&channel->direct, VS_CHANNEL, context);
	vs_adapter.leave_with(0);
	return &channel->channel;
}

void mlx5dv_devx_destroy_event_channel(struct mlx5dv_devx_event_channel *outer)
{
	struct channel *channel = channel_of(outer);

	if (vs_enter_mlx5(channel->direct.context))
		return;
	vs_close_queue(&channel->events);
	vs_release(&channel->direct);
	vs_adapter.leave_with(0);
}

/* `events_sz` is in bytes. */
int mlx5dv_devx_subscribe_devx_event(struct mlx5dv_devx_event_channel *outer,
				     struct mlx5dv_devx_obj *obj, uint16_t events_sz,
				     uint16_t events_num[], uint64_t cookie)
{
	const struct vs_direct *object = (struct vs_direct *)obj;
	struct subscription *added = NULL, *subscription, *next;
	struct channel *channel = channel_of(outer);
	size_t count = events_sz / sizeof(*events_num);
	int error;

	if (!count || count > MAX_EVENTS_AT_ONCE || events_sz % sizeof(*events_num) ||
	    (object && object->context != channel->direct.context))
		return errno = EINVAL;
	error = vs_enter_mlx5(channel->direct.context);
	if (error)
		return error;
	for (size_t i = 0; i < count; i++) {
		subscription = malloc(sizeof(*subscription));
		if (!subscription) {
			DL_FOREACH_SAFE(added, subscription, next)
				free(subscription);
			return vs_adapter.leave_with(ENOMEM);
		}
		*subscription = (struct subscription){ .channel = channel,
						       .object = object,
						       .type = events_num[i],
						       .cookie = cookie };
		DL_APPEND(added, subscription);
	}
	DL_CONCAT(subscriptions, added);
	return vs_adapter.leave_with(0);
}

ssize_t mlx5dv_devx_get_event(struct mlx5dv_devx_event_channel *outer,
			      struct mlx5dv_devx_async_event_hdr *event_data, size_t event_resp_len)
{
	struct channel *channel = channel_of(outer);
	size_t data = channel->omits_data ? 0 : sizeof(struct eqe);

	if (event_resp_len < sizeof(*event_data) + data)
		return -(errno = EINVAL);
	while (!vs_enter_mlx5(channel->direct.context)) {
		struct vs_item *item = vs_dequeue(&channel->events, NULL);

		if (item) {
			event_data->cookie = ((struct subscription *)item->subject)->cookie;
			memcpy(event_data->out_data, &VS_CONTAINER(item, struct event, item)->eqe,
			       data);
			vs_adapter.leave_with(0);
			free(item);
			return (ssize_t)(sizeof(*event_data) + data);
		}
		vs_adapter.leave_with(0);
		if (vs_await_queue(&channel->events))
			break;
	}
	return -errno;
}
