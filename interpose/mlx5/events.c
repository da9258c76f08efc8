/* The asynchronous events of DEVX objects. They come on a channel, named by the program's cookies.
 */
#include "interpose/mlx5/real.h"
#include "interpose/mlx5/records.h"
#include "interpose/verbs/calls.h"

/* Of the event's own bytes, which follow the cookie unless the channel omits them. */
#define TYPE_BYTE 1
/* As a name's event: the cookie was given more than once, and tells nothing. */
#define SHARED UINT16_MAX

static const struct {
	uint8_t number;
	enum ibv_event_type type;
} types[] = {
	{ 0x01, IBV_EVENT_PATH_MIG },	       { 0x02, IBV_EVENT_COMM_EST },
	{ 0x03, IBV_EVENT_SQ_DRAINED },	       { 0x04, IBV_EVENT_CQ_ERR },
	{ 0x05, IBV_EVENT_QP_FATAL },	       { 0x07, IBV_EVENT_PATH_MIG_ERR },
	{ 0x10, IBV_EVENT_QP_REQ_ERR },	       { 0x11, IBV_EVENT_QP_ACCESS_ERR },
	{ 0x12, IBV_EVENT_SRQ_ERR },	       { 0x13, IBV_EVENT_QP_LAST_WQE_REACHED },
	{ 0x14, IBV_EVENT_SRQ_LIMIT_REACHED },
};

/* `event` is 0 for several. */
static void note_cookie(struct vs_object *object, struct vs_mlx5_key cookie, uint16_t event)
{
	int held = vs_objects_hold();
	const struct vs_mlx5_name *earlier = vs_mlx5_find_name(cookie);
	bool is_shared = earlier && (earlier->object != object || earlier->event != event);
	struct vs_mlx5_name *name =
		object && object->mlx5 ? vs_mlx5_add_name(object, cookie) : NULL;

	if (name)
		name->event = is_shared ? SHARED : event;
	vs_objects_release(held);
}

VS_EXPORT int mlx5dv_devx_subscribe_devx_event(struct mlx5dv_devx_event_channel *event_channel,
					       struct mlx5dv_devx_obj *obj, uint16_t events_sz,
					       uint16_t events_num[], uint64_t cookie)
{
	int result = VS_MLX5(mlx5dv_devx_subscribe_devx_event)(event_channel, obj, events_sz,
							       events_num, cookie);

	if (!result && vs_enter()) {
		note_cookie(vs_object_described(VS_DEVX, obj),
			    (struct vs_mlx5_key){ event_channel, VS_MLX5_COOKIE, cookie },
			    events_sz == sizeof(*events_num) ? *events_num : 0);
		vs_leave();
	}
	return result;
}

static void record_event(struct vs_mlx5_key cookie, uint16_t event, const void *caller)
{
	uint32_t site = vs_stack(caller);
	int held = vs_objects_hold();
	const struct vs_mlx5_name *name = vs_mlx5_find_name(cookie);

	for (size_t i = 0; name && name->event != SHARED && i < VS_COUNT(types); i++)
		if (types[i].number == (event ?: name->event))
			VS_EMIT(async_event,
				.context = vs_known_id(VS_CONTEXT, name->object->context),
				.type = types[i].type, .object = name->object->id,
				.via = VS_VIA_DEVX, .site = site);
	vs_objects_release(held);
}

VS_EXPORT ssize_t mlx5dv_devx_get_event(struct mlx5dv_devx_event_channel *event_channel,
					struct mlx5dv_devx_async_event_hdr *event_data,
					size_t event_resp_len)
{
	ssize_t size = VS_MLX5(mlx5dv_devx_get_event)(event_channel, event_data, event_resp_len);
	ssize_t own_bytes = size - (ssize_t)sizeof(*event_data);

	if (own_bytes >= 0 && vs_enter()) {
		record_event(
			(struct vs_mlx5_key){ event_channel, VS_MLX5_COOKIE, event_data->cookie },
			own_bytes > TYPE_BYTE ? event_data->out_data[TYPE_BYTE] : 0, VS_CALLER);
		vs_leave();
	}
	return size;
}
